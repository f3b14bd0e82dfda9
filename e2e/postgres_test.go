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
		TestCreatedLinkHasTheDocumentedShape,
		TestTargetsReachTheVisitorIntact,
		TestBatchReportsEachLinkInOrder,
		TestBatchTakesAThousandLongTargetsAndNoMore,
		TestEditKeepsAbsentFieldsAndClearsNullOnes,
		TestDeletedCodeReturnsOnlyToItsOwnerOrAnAdmin,
		TestAcknowledgedLinksSurviveKill,

		TestPagesRunNewestFirstAndDoNotShift,
		TestListsFilterBySearchTagAndStatus,
		TestListSortsByClicks,

		TestEveryAcceptedAliasCanBeVisitedReadEditedAndDeleted,
		TestAliasIsTakenInEverySpelling,
		TestOneOfManyRacingCreatesOfAnAliasWins,

		TestMemberCannotSeeOrChangeAnothersLinks,
		TestKeyNeverMakesOrRevokesAStrongerOne,
		TestRevocationAndDemotionTakeEffectAtOnce,
		TestCommandLineManagesUsersAndKeysOfARunningServer,
		TestLostAdminKeyIsReplacedFromTheCommandLine,
		TestLastAdminAndOwnersOfLinksCannotBeDeleted,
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
		TestReuseTakesOnlyAPlainLinkForAPlainRequest,
		TestClickLimitHoldsUnderConcurrentVisits,
		TestPreviewsDoNotCountAgainstTheClickLimit,
		TestOnlyTheRightPasswordOpensALinkAndIsAClick,
		TestPasswordAttemptsAreLimitedForEachLinkAndAddress,
		TestDoubleClickOnThePasswordPageIsOneClick,
		TestRejectedOrOldPasswordFormCannotBeReplayed,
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

		TestShlinkListsFilterSortAndPage,
		TestShlinkCountsVisitsAndTellsBotsApart,
		TestShlinkFindsALinkOnlyIfItMatches,
		TestShlinkFindsImportedLinks,
		TestShlinkConcurrentCallsFindOneLink,
		TestYOURLSStatsRankTheUsersLinks,
	} {
		funcName := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		_, name, _ := strings.Cut(funcName, ".Test")
		t.Run(name, test)
	}
}
