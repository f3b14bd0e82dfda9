package e2e

import (
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// TestOnPostgreSQL repeats the tests whose outcome depends on the database.
// By themselves they run on SQLite; see newStorage.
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
		TestLastAdminAndOwnersOfLinksStay,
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
		TestOptionsAreTakenUpToTheirLimits,
		TestPrivateLinkHasALongCodeInOneCase,
		TestStatusFiltersPagePastOtherLinks,
		TestFirstRuleThatHoldsGivesTheTarget,
		TestSplitKeepsEachVisitorsSideAndCountsByTarget,
		TestConcurrentReuseGivesOneLink,
		TestReuseTakesOnlyAPlainLinkForAPlainRequest,
		TestTenOfAThousandConcurrentVisitsGetThrough,
		TestPreviewsSpendNothingAndOtherClientsSpendOne,
		TestOnlyTheRightPasswordOpensALinkAndIsAClick,
		TestPasswordAttemptsAreLimitedForEachLinkAndAddress,
		TestDoubleClickOnThePasswordPageIsOneClick,
		TestFormThatWasRefusedOrIsOldRepeatsNothing,
		TestCountryRuleNeedsASourceOfCountries,
		TestNoPublicRouteShowsTheTargetOfAClosedLink,

		TestOneCodeDiffersOnEachDomain,
		TestEachDomainHasItsRootAndNotFoundURL,
		TestDomainIsDeletedOnlyWithoutLinksAndKeepsItsCodes,
		TestSubdomainsAndDeletedDomainsNeverReachTheDefaultDomainsLinks,
		TestBlockStopsLinksInEveryFieldUntilItIsLifted,
		TestSuspensionStopsAUsersKeysAndLinksUntilItEnds,
		TestLockedLinkIsOutOfItsOwnersHands,

		TestImportedLinksRedirectAndExportAgain,
		TestImportAfterKillAddsOnlyWhatIsMissing,
		TestDashboardTrialIsCorrectedAndImportedWithoutASecondUpload,

		TestClicksShowInTheTotalAndInEverySeries,
		TestStatisticsWidenGoodRangesAndRefuseBadOnes,
		TestStatisticsBreakPeopleDownAndKeepBotsApart,
		TestOverviewCoversWhatTheCallerMaySee,
		TestOddHeadersAreCountedLikeAnyOther,
		TestCleanStopUnderTrafficLosesNoClick,
		TestSpooledClicksSurviveKillAndCountOnce,

		TestShlinkListsFilterSortAndPage,
		TestShlinkCountsVisitsAndTellsBotsApart,
		TestShlinkFindsALinkOnlyIfItMatches,
		TestShlinkFindsImportedLinks,
		TestShlinkCallsAtOnceFindOneLink,
		TestYOURLSStatsRankTheCallersLinks,
	} {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), ".Test")
		t.Run(name, test)
	}
}
