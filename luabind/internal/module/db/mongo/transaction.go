package mongo

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
)

// A transaction commits only if all of its writes have worked. The server does not see to that:
// it keeps a transaction open after a command that it cannot parse, and never hears of one that was not sent.
type transaction struct {
	session *driver.Session // from its first command
	// unserved counts the commands that the service has queued and that have not run.
	unserved atomic.Int64
	failure  error // the first
}

func (t *transaction) begin(client *driver.Client) (err error) {
	if t.session, err = client.StartSession(); err != nil {
		return err
	}
	return t.session.StartTransaction(options.Transaction().SetReadPreference(readpref.Primary()))
}

// note takes what session.run returned. The program may go on after a read that it saw refused.
func (t *transaction) note(c command, result any, lost error) {
	t.unserved.Add(-1)
	text := complaint(result)
	if lost != nil {
		text = lost.Error()
	}
	if t.failure == nil && text != "" && (lost != nil || c.writes() || !c.awaited) {
		t.failure = fmt.Errorf("%s failed: %s", c.name, text)
	}
}

// finish commits or aborts.
func (t *transaction) finish(ctx context.Context, commit bool) error {
	if t.failure == nil && t.unserved.Load() > 0 {
		t.failure = errors.New("a command was not sent, after the connection failed")
	}
	if t.session != nil {
		defer t.session.EndSession(ctx) // aborts what is not committed
	}
	switch {
	case t.failure != nil:
		// Programs may know an aborted transaction by the server's words.
		return fmt.Errorf("(NoSuchTransaction) the transaction has been aborted, because %w", t.failure)
	case commit && t.session != nil:
		return t.session.CommitTransaction(ctx)
	}
	return nil
}
