package auth_test

import (
	"testing"

	"atajo/internal/core/auth"
)

func TestAllowListMatchesWholeVerifiedAddressesAndExactGroups(t *testing.T) {
	var list auth.AllowList
	err := list.UnmarshalText([]byte("Work.example, @second.example,Ben@Other.example,staff,group:ops.eu,Site Admins"))
	if err != nil {
		t.Fatal(err)
	}
	for email, want := range map[string]bool{
		"ana@work.example":               true,
		"ANA@WORK.EXAMPLE":               true,
		"ana@second.example":             true,
		"ben@other.example":              true,
		"ana@other.example":              false,
		"ana@sub.work.example":           false,
		"ana@homework.example":           false,
		"ana@work.example.other.example": false,
		"ana@other.example@work.example": false,
		"ana@wor\u212a.example":          false,
		"@work.example":                  false,
		"work.example":                   false,
		"ana@staff":                      false,
		"ana@ops.eu":                     false,
	} {
		if got := list.Admits(auth.Claims{Email: email, EmailVerified: true}); got != want {
			t.Errorf("%s is admitted: %t, want %t", email, got, want)
		}
		if list.Admits(auth.Claims{Email: email}) {
			t.Errorf("%s is admitted although it is not verified", email)
		}
	}
	for group, want := range map[string]bool{
		"staff": true, "ops.eu": true, "Site Admins": true, "Staff": false, "work.example": false, "": false,
	} {
		if got := list.Admits(auth.Claims{Groups: []string{"other", group}}); got != want {
			t.Errorf("the group %q is admitted: %t, want %t", group, got, want)
		}
	}
}

func TestAllowListRejectsAnEntryThatCouldMatchNobody(t *testing.T) {
	for _, text := range []string{
		"*", "*.work.example", ".work.example", "group:", "a,,b", "ana@", "a.example b.example", "https://work.example",
	} {
		if err := new(auth.AllowList).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
