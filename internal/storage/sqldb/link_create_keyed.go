package sqldb

import (
	"context"
	"errors"
	"slices"
)

// ErrCodeTaken means that no link of a KeyedCreate was stored, because a generated code was taken. The caller should
// try again with new codes.
var ErrCodeTaken = errors.New("a generated code is taken")

// errWithdrawn rolls back a shared transaction that holds the links of a KeyedCreate which must not be stored.
var errWithdrawn = errors.New("a request was withdrawn from the transaction")

// KeyedCreate is a request with an idempotency key. Its links and its answer are committed together, or not at all: if
// one of its inserts fails or waits for a locked row, they all do. Their Err is ErrKeyUsed if the key has an answer.
//
// The inserts of a KeyedCreate must be adjacent, and be passed to one call of LinkStore.Create.
type KeyedCreate struct {
	// ID identifies the key, for IdempotencyKeyStore.Find.
	ID []byte
	// Answer returns what to store under ID, or nil to leave the key unused. It is called before each attempt to
	// commit, from any goroutine, and should be quick. The inserts have their outcomes by then, except that
	// LinkInsert.IsNew stands in for Stored.
	Answer func() []byte

	// withdrawn is why the request has made a transaction roll back.
	withdrawn error
}

// IsNew reports whether the outcome of an insert that has not failed is a new link.
func (ins *LinkInsert) IsNew() bool {
	return !ins.Taken && ins.ExternalIDHolder == nil && ins.Reused == nil && !ins.DomainDeleted
}

// keyedAnswer is a KeyedCreate with the result of its Answer.
type keyedAnswer struct {
	request *KeyedCreate
	answer  []byte
}

func (a keyedAnswer) values() []any { return []any{a.request.ID, a.answer} }

// answersOf returns the answers to store with the inserts.
func answersOf(inserts []*LinkInsert) []keyedAnswer {
	var answers []keyedAnswer
	for i, ins := range inserts {
		if ins.Keyed == nil || continuesRequest(inserts, i) {
			continue
		}
		if answer := ins.Keyed.Answer(); answer != nil {
			answers = append(answers, keyedAnswer{request: ins.Keyed, answer: answer})
		}
	}
	return answers
}

// continuesRequest reports whether inserts[i] belongs to the same KeyedCreate as the insert before it.
func continuesRequest(inserts []*LinkInsert, i int) bool {
	return i > 0 && inserts[i].Keyed != nil && inserts[i].Keyed == inserts[i-1].Keyed
}

// storeAnswers stores the answers that go with inserts whose outcomes are known. It returns errWithdrawn if the
// transaction must not commit.
func storeAnswers(ctx context.Context, tx transaction, inserts []*LinkInsert) error {
	var result error
	for _, ins := range inserts {
		if ins.Keyed != nil && ins.NeedsNewCode() {
			ins.Keyed.withdrawn = ErrCodeTaken
			result = errWithdrawn
		}
	}
	if result != nil {
		return result
	}

	answers := answersOf(inserts)
	if len(answers) == 0 {
		return nil
	}
	argSets := make([][]any, len(answers))
	for i, answer := range answers {
		argSets[i] = answer.values()
	}
	inserted, err := tx.execEach(ctx, insertAnswer(tx.dialect), argSets)
	if err != nil {
		return err
	}
	for i, answer := range answers {
		if inserted[i] == 0 {
			answer.request.withdrawn = ErrKeyUsed
			result = errWithdrawn
		}
	}
	return result
}

// failWithdrawn fails the inserts of the requests that storeAnswers has withdrawn.
func failWithdrawn(inserts []*LinkInsert) {
	for _, ins := range inserts {
		if ins.Keyed != nil {
			ins.Err = ins.Keyed.withdrawn
		}
	}
}

// shareFaults makes all inserts of a KeyedCreate fail, or wait, as the first faulty one among them does.
func shareFaults(inserts []*LinkInsert) {
	for start := 0; start < len(inserts); {
		end := endOfRequest(inserts, start)
		request := inserts[start:end]
		if i := slices.IndexFunc(request, (*LinkInsert).isFaulty); i >= 0 {
			for _, ins := range request {
				ins.Err = request[i].Err
				ins.blockedBy = request[i].blockedBy
			}
		}
		start = end
	}
}

// endOfRequest returns the index after the last insert that must be committed together with inserts[i].
func endOfRequest(inserts []*LinkInsert, i int) int {
	end := i + 1
	for end < len(inserts) && continuesRequest(inserts, end) {
		end++
	}
	return end
}

// splitPoint returns an index near the middle at which the inserts can be divided between two transactions, or 0 if
// they cannot be.
func splitPoint(inserts []*LinkInsert) int {
	middle := len(inserts) / 2
	for continuesRequest(inserts, middle) {
		middle--
	}
	if middle > 0 {
		return middle
	}
	return endOfRequest(inserts, 0) % len(inserts)
}
