package e2e

import (
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// TestOnPostgreSQL runs the tests whose outcome depends on the database a second
// time, on PostgreSQL. On their own they use SQLite. newStorage tells the two apart
// by the name of the running test, so this test must keep its name.
func TestOnPostgreSQL(t *testing.T) {
	t.Parallel()
	for _, test := range []func(*testing.T){
		TestTargetsReachTheVisitorIntact,
		TestBatchTakesAThousandLongTargetsAndNoMore,
		TestVisitFollowsOnlyAnAcceptedEditOfTheTarget,
		TestDeletedCodeReturnsOnlyToItsOwnerOrAnAdmin,
		TestAcknowledgedLinksSurviveKill,

		TestDomainAddedInTheDashboardServesALinkOverHTTPS,
		TestEitherChallengeIsEnoughAndAWrongRecordIsShownWithItsMend,
		TestMakerIsKnownOnEveryFrontEndAndStoppedInOneStep,
		TestListSortsByClicks,
		TestFeedResumesOnAnyNodeAndAcrossRestarts,
		TestCampaignGuideRunsAsWritten,

		TestEveryAcceptedAliasCanBeVisitedReadEditedAndDeleted,
		TestAliasIsTakenInEverySpelling,
		TestOneOfManyRacingCreatesOfAnAliasWins,

		TestCommandLineManagesUsersAndKeysOfARunningServer,
		TestDeactivatedUserIsOutOnEveryNodeWhileTheirLinksGoOn,
		TestTransferIsFinishedAfterAKill,
		TestLostAdminKeyIsReplacedFromTheCommandLine,
		TestRestartUndoesNoRevocationOrDemotion,
		TestStartWithoutFlagsKeepsTheSavedBaseURLAndCodeLength,

		TestVisitRedirectsUncachedAndOnlyGetIsAClick,
		TestNearMissesFindTheLink,
		TestExactCodeWinsOverAnAliasEvenWhenDeleted,
		TestOneNotFoundPageServesEveryReason,
		TestLinkExpiresOnTimeFromAWarmCache,
		TestChangesReachEverySpellingAtOnce,
		TestOddPathsAreNeverAServerError,

		TestEachOptionIsSetEditedAndCleared,
		TestOptionsAreAcceptedUpToTheirLimits,
		TestPrivateLinkHasALongCaseSensitiveCode,
		TestStatusFiltersWorkAcrossPages,
		TestFirstMatchingRuleGivesTheTarget,
		TestSplitKeepsEachVisitorsVariantAndCountsByTarget,
		TestConcurrentReuseGivesOneLink,
		TestClickLimitHoldsUnderConcurrentVisits,
		TestPreviewsDoNotCountAgainstTheClickLimit,
		TestOnlyTheRightPasswordOpensALinkAndIsAClick,
		TestPasswordAttemptsAreLimitedForEachLinkAndAddress,
		TestDoubleClickOnThePasswordPageIsOneClick,
		TestRejectedOrOldPasswordFormCannotBeReplayed,
		TestPasswordFormLeadsOnAfterThePasswordIsRemoved,
		TestPasswordFormDoesNotBypassAClickLimit,
		TestOneTimeLinkWithConfirmSurvivesScannersAndLetsOnePersonThrough,
		TestEveryVisitorOfRulesAndASplitGetsTheUTMValues,
		TestCountryRuleNeedsASourceOfCountries,
		TestNoPublicRouteShowsTheTargetOfAClosedLink,

		TestOneCodeDiffersOnEachDomain,
		TestEachDomainHasItsRootAndNotFoundURL,
		TestDomainIsDeletedOnlyWithoutLinksAndKeepsItsCodes,
		TestSubdomainsAndDeletedDomainsNeverReachTheDefaultDomainsLinks,
		TestBlockStopsLinksInEveryFieldUntilItIsLifted,
		TestSuspensionStopsAUsersKeysAndLinksUntilItEnds,
		TestOwnerCannotChangeALockedLink,

		TestImportedLinksRedirectAndExportAgain,
		TestImportAfterKillAddsOnlyWhatIsMissing,

		TestClicksShowInTheTotalAndInEverySeries,
		TestStatisticsWidenGoodRangesAndRefuseBadOnes,
		TestStatisticsBreakPeopleDownAndKeepBotsApart,
		TestOverviewCoversWhatThePrincipalMaySee,
		TestOddHeadersAreCountedLikeAnyOther,
		TestCleanStopUnderTrafficLosesNoClick,
		TestSpooledClicksSurviveKillAndCountOnce,
		TestSingleClicksKeepWhatEachVisitSaysAndGot,
		TestTurningTheClickLogOffDeletesItsClicksAndKeepsTheSums,

		TestShlinkCountsVisitsAndTellsBotsApart,
		TestShlinkConcurrentCallsFindOneLink,

		TestBrowserDoubleClickOnASlowNetworkActsOnce,
		TestBrowserReloadsAndReturnsToThePublicFormsResult,
		TestBrowserGivesASignedInUserTheLinkFromTheFrontPage,
		TestBrowserKeepsInputAndAsksToSignInWhenTheSessionEnds,
		TestBrowserShowsAHalfFilledDateInAClosedSection,
		TestBrowserFitsEveryPageOnAPhoneWithLabelledControls,
		TestBrowserShowsTheFocusAtEveryStopOfTheTabKey,
		TestBrowserFiltersByACountryAndKeepsTheFilterLive,
		TestBrowserListKeepsItsPlace,
		TestBrowserListRowsFollowChangesMadeElsewhere,
		TestBrowserListCutsNoURLOnAPhone,
		TestBrowserRefreshesPartsThatAreInUse,
		TestBrowserRefreshSparesSelectedTextAndAPressedButton,
		TestBrowserRefreshesAtOnceWhenItsTabBecomesVisible,
		TestBrowserSaysThatTheSignInHasEnded,
		TestBrowserSaysThatTheServerFailsOrTheLinkIsGone,
		TestBrowserRefreshLeavesAnUnchangedPageAlone,
		TestBrowserGoesFromTheFirstStartToSigningOut,
		TestBrowserTakesTimesInTheViewersZoneAndAddsRows,
		TestBrowserShowsMarkupAsTextOnEveryPage,
		TestBrowserFollowsATeamFromItsMakingUntilAMemberHasLeft,
	} {
		funcName := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		_, name, _ := strings.Cut(funcName, ".Test")
		t.Run(name, test)
	}
}
