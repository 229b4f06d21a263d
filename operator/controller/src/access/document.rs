//! Policy documents. Pure.

use serde_json::{Value, json};
use tenantry_api::{access, policy};

/// A document with these statements. MinIO refuses an empty one, so that gets a statement on a bucket that cannot exist.
pub fn with_statements(mut statements: Vec<Value>) -> Value {
    if statements.is_empty() {
        statements.push(access::allow(&["s3:GetBucketLocation"], "_"));
    }
    policy::document(statements)
}

pub fn statements_of(document: &Value) -> &[Value] {
    document["Statement"].as_array().map_or(&[], Vec::as_slice)
}

/// `statements` with only the resources that are `exempt`, or for which `limit` has the same rule.
pub fn narrowed(statements: &[Value], limit: &[Value], exempt: impl Fn(&str) -> bool) -> Vec<Value> {
    let rule = |statement: &Value| {
        policy::canonical(&json!({"Statement": {"Action": statement["Action"], "Condition": statement["Condition"]}}))
    };
    let narrow = |statement: &Value| {
        let Some(resources) = statement["Resource"].as_array() else { return Some(statement.clone()) };
        let twins = limit.iter().filter(|other| rule(other) == rule(statement));
        let allowed: Vec<&Value> = twins.filter_map(|other| other["Resource"].as_array()).flatten().collect();
        let kept: Vec<_> =
            resources.iter().filter(|it| allowed.contains(it) || it.as_str().is_some_and(&exempt)).collect();
        let mut statement = statement.clone();
        statement["Resource"] = json!(kept);
        (!kept.is_empty()).then_some(statement)
    };
    statements.iter().filter_map(narrow).collect()
}

/// Statements that differ only in their resources become one, since MinIO takes 20 KiB at most.
pub fn merge(statements: &mut Vec<Value>, mut new: Value) {
    let twin =
        statements.iter_mut().find(|old| (&old["Action"], &old["Condition"]) == (&new["Action"], &new["Condition"]));
    match twin.and_then(|twin| twin["Resource"].as_array_mut()).zip(new["Resource"].as_array_mut()) {
        Some((resources, more)) => resources.append(more),
        None => statements.push(new),
    }
}

/// The statements of `old` that `new` lacks.
pub fn removed_statements(old: Option<&Value>, new: Option<&Value>) -> Vec<String> {
    let meaning = |statement: &Value| policy::canonical(&json!({"Statement": statement}));
    let kept: Vec<_> = new.into_iter().flat_map(statements_of).map(meaning).collect();
    let lost = old.into_iter().flat_map(statements_of).filter(|it| !kept.contains(&meaning(it)));
    lost.map(|statement| format!("statement {statement}")).collect()
}

pub fn means_the_same(live: Option<&Value>, wanted: Option<&Value>) -> bool {
    live.map(policy::canonical) == wanted.map(policy::canonical)
}
