package dashboard

const (
	// confirmChosenInput is a hidden input that is set once the checkbox "confirm" shows a choice. A browser sends
	// nothing for an unticked box, whether the user has unticked it or has never looked at it.
	confirmChosenInput = "choseConfirm"

	confirmTurnedOnMessage = "Visitors must confirm with a button, because a mail scanner that poses as a browser " +
		"would use up a link with a limit of one. To turn that off, edit the link."
)

// confirmOneTimeLink ticks "confirm" if the user has just set a click limit of one, and has made no choice about that
// box. It reports whether it did. before is the form as it was first shown.
//
// The script ticks the box as the limit is typed, so this is for browsers that do not run it.
func (f *form) confirmOneTimeLink(before *form) (ticked bool) {
	if !f.hasLimitOfOne() || before.hasLimitOfOne() {
		return false
	}
	if f.isChecked("confirm") || before.isChecked("confirm") || f.isChecked(confirmChosenInput) {
		return false
	}
	f.setCheckbox("confirm", true)
	f.setCheckbox(confirmChosenInput, true) // If the form is rejected and shown again, the user can untick the box.
	return true
}

func (f *form) hasLimitOfOne() bool {
	limit, err := f.parseMaxClicks()
	return err == nil && limit == 1
}
