-- Version 1. Times are Unix microseconds, and keys begin with the policy's prefix.

CREATE TABLE events (key TEXT, id TEXT, expires INTEGER NOT NULL, PRIMARY KEY (key, id)) WITHOUT ROWID;
CREATE INDEX events_by_key ON events (key, expires);
CREATE INDEX events_by_expiry ON events (expires);

-- A limit can be a million, which is too many rows to count on each call.
CREATE TABLE counts (key TEXT PRIMARY KEY, n INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
  INSERT INTO counts VALUES (new.key, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER event_removed AFTER DELETE ON events BEGIN
  UPDATE counts SET n = n - 1 WHERE key = old.key;
  DELETE FROM counts WHERE key = old.key AND n = 0;
END;

-- Values, and runs' totals as JSON.
CREATE TABLE items (key TEXT PRIMARY KEY, expires INTEGER NOT NULL, value BLOB NOT NULL);
CREATE INDEX items_by_expiry ON items (expires);

CREATE TABLE approvals (
  prefix TEXT NOT NULL,
  binding TEXT NOT NULL,
  id TEXT NOT NULL,
  tenant TEXT NOT NULL,
  status TEXT NOT NULL,
  size INTEGER NOT NULL,
  expires INTEGER NOT NULL,
  json BLOB NOT NULL,
  PRIMARY KEY (prefix, binding)
);
CREATE INDEX approvals_by_id ON approvals (id);
CREATE INDEX approvals_by_expiry ON approvals (expires, size);
CREATE INDEX approvals_by_tenant ON approvals (prefix, tenant, expires);
