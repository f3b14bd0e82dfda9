package dashboard

import "fmt"

// percentOf returns part as a percentage of whole. If both are 0, it returns 0.
func percentOf(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// formatShare returns part as a whole percentage of whole. Only nothing is "0%", and only everything is "100%".
func formatShare(part, whole int64) string {
	percent := percentOf(part, whole)
	switch {
	case part > 0 && percent < 1:
		return "<1%"
	case part < whole && percent > 99:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", percent)
	}
}
