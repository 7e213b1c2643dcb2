package sqlite

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	codes "modernc.org/sqlite/lib"
)

//go:embed schema.sql
var schema string

// The file's header holds these two. The first spells "grdl".
const (
	applicationID = 0x6772646c
	version       = 1
)

// settings make a commit outlast a power cut, blank what is deleted, and keep the file under 4 GiB.
const settings = "_txlock=immediate&_pragma=busy_timeout(20)&_pragma=journal_mode(wal)&_pragma=synchronous(full)" +
	"&_pragma=secure_delete(on)&_pragma=max_page_count(1048576)&_pragma=journal_size_limit(4194304)"

var errForeign = errors.New("it is not a guardrail store, or is damaged; move it away")

func open(path string) (*sql.DB, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	err = transact(db, setUp)
	if code := primaryCode(err); code == codes.SQLITE_NOTADB || code == codes.SQLITE_CORRUPT {
		err = errForeign
	}
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return db, nil
}

func setUp(t *tx) {
	application := get[int](t, `PRAGMA application_id`)
	found := get[int](t, `PRAGMA user_version`)
	switch {
	case application == 0 && get[int](t, `SELECT count(*) FROM sqlite_schema`) == 0:
		t.exec(schema)
		t.exec(fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, version))
	case application != applicationID:
		t.fail(errForeign)
	case found != version:
		t.fail(fmt.Errorf("it has version %d of the format, and this program reads version %d; upgrade guardrail", found, version))
	default:
		// SQLite opens a file that it cannot write to without a word.
		t.exec(`DELETE FROM items WHERE key = ''`)
	}
}

// creating keeps one store from closing a new file after another has locked it, which would drop the whole process's locks.
var creating sync.Mutex

// createPrivate sees that the file exists, and that only this user can read it and the two that SQLite keeps beside it.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		if err := keepPrivate(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func keepPrivate(name string) error {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file", name)
	case !isOwn(info):
		return fmt.Errorf("%s belongs to another user", name)
	case info.Mode().Perm()&0o077 != 0:
		return os.Chmod(name, info.Mode().Perm()&0o700)
	}
	return nil
}
