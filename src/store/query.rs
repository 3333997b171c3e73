//! Runs a user's SQL, which may only read.

use anyhow::{Result, anyhow, bail};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, limits::Limit};
use serde_json::{Value, json};

use super::Store;

/// Pragmas that only describe the views.
const HARMLESS_PRAGMAS: [&str; 3] = ["table_info", "table_xinfo", "table_list"];

impl Store {
    /// Gives `consume` the column names and the rows, which are read as it asks for them.
    pub fn query<T>(
        mut self,
        sql: &str,
        consume: impl FnOnce(&[&str], &mut dyn Iterator<Item = Result<Vec<Value>>>) -> Result<T>,
    ) -> Result<T> {
        // The connection is `query_only` already, but that would not stop ATTACH or a pragma.
        self.connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        self.connection.authorizer(Some(|context: AuthContext| match context.action {
            AuthAction::Select
            | AuthAction::Read { .. }
            | AuthAction::Function { .. }
            | AuthAction::Recursive => Authorization::Allow,
            AuthAction::Pragma { pragma_name, .. } if HARMLESS_PRAGMAS.contains(&pragma_name) => {
                Authorization::Allow
            }
            _ => Authorization::Deny,
        }))?;
        let mut statement = self.connection.prepare(sql).map_err(explain)?;
        if !statement.readonly() || statement.column_count() == 0 {
            bail!(ONLY_READS);
        }
        let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let rows = statement.query_map([], |row| {
            (0..columns.len()).map(|column| row.get_ref(column).map(to_json)).collect()
        });
        consume(
            &columns.iter().map(String::as_str).collect::<Vec<_>>(),
            &mut rows.map_err(explain)?.map(|row| row.map_err(explain)),
        )
    }
}

const ONLY_READS: &str = "`gpudb sql` is read-only: it runs one SELECT over the views \
                          hosts, gpus, properties, extensions, dumps, incidents and cards";

fn explain(error: rusqlite::Error) -> anyhow::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::SystemIoFailure) => error.into(),
        Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly) => {
            anyhow!(ONLY_READS)
        }
        _ => anyhow!("{error}\n{ONLY_READS}"),
    }
}

fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        ValueRef::Text(text) => json!(String::from_utf8_lossy(text)),
        ValueRef::Blob(bytes) => {
            json!(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
        }
    }
}
