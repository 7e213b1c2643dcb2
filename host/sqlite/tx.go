package sqlite

import (
	"database/sql"
	"errors"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// A tx is a transaction that holds the file's write lock. After its first error it does nothing, and is rolled back.
type tx struct {
	sql *sql.Tx
	// now is when it got the lock.
	now int64
	err error
}

func transact(db *sql.DB, run func(*tx)) error {
	begun, err := begin(db)
	if err != nil {
		return err
	}
	t := &tx{sql: begun, now: time.Now().UnixMicro()}
	run(t)
	if t.err != nil {
		_ = begun.Rollback()
		return t.err
	}
	return begun.Commit()
}

// begin tries again by itself, since SQLite does not wait where two processes set up a new file at once.
func begin(db *sql.DB) (*sql.Tx, error) {
	deadline := time.Now().Add(patience)
	for {
		begun, err := db.Begin()
		if primaryCode(err) != codes.SQLITE_BUSY || time.Now().After(deadline) {
			return begun, err
		}
		time.Sleep(time.Millisecond)
	}
}

func primaryCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return codes.SQLITE_OK
}

func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// exec returns the number of rows that a statement changed.
func (t *tx) exec(statement string, args ...any) int64 {
	if t.err != nil {
		return 0
	}
	result, err := t.sql.Exec(statement, args...)
	if err != nil {
		t.fail(err)
		return 0
	}
	n, err := result.RowsAffected()
	t.fail(err)
	return n
}

// get returns the one column of a query's first row, or zero if there is no row.
func get[T any](t *tx, query string, args ...any) (value T) {
	if t.err != nil {
		return value
	}
	if err := t.sql.QueryRow(query, args...).Scan(&value); !errors.Is(err, sql.ErrNoRows) {
		t.fail(err)
	}
	return value
}
