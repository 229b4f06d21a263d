//! A YAML value that knows its lines.

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

pub enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(Spanned<String>, Spanned<Node>)>),
}

impl Node {
    pub fn to_json(&self) -> Value {
        match self {
            Self::Scalar(value) => value.clone(),
            Self::List(items) => items.iter().map(|item| item.value.to_json()).collect(),
            Self::Map(fields) => fields.iter().map(|(key, field)| (key.value.clone(), field.value.to_json())).collect(),
        }
    }
}

/// The objects in a document: itself, or the items of a list of any kind.
pub fn objects(mut node: Spanned<Node>) -> Vec<Spanned<Node>> {
    let is_list = |(key, kind): &(Spanned<String>, Spanned<Node>)| {
        key.value == "kind" && matches!(&kind.value, Node::Scalar(Value::String(kind)) if kind.ends_with("List"))
    };
    match &mut node.value {
        Node::Scalar(_) => Vec::new(),
        Node::List(items) => items.drain(..).flat_map(objects).collect(),
        Node::Map(fields) if fields.iter().any(is_list) => {
            fields.drain(..).filter(|(key, _)| key.value == "items").flat_map(|(_, items)| objects(items)).collect()
        }
        Node::Map(_) => vec![node],
    }
}

pub fn line(mut node: &Spanned<Node>, mut path: &str) -> u64 {
    let mut line = node.referenced.line();
    while let Some((inner, at, rest)) = step(&node.value, path.strip_prefix('.').unwrap_or(path)) {
        (node, line, path) = (inner, at, rest);
    }
    line
}

fn step<'n, 'p>(node: &'n Node, path: &'p str) -> Option<(&'n Spanned<Node>, u64, &'p str)> {
    match node {
        Node::Scalar(_) => None,
        Node::List(items) => {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            items.get(index.parse::<usize>().ok()?).map(|item| (item, item.referenced.line(), rest))
        }
        // Keys can contain dots, so the longest that fits is meant.
        Node::Map(fields) => fields
            .iter()
            .filter_map(|(key, field)| Some((field, key.referenced.line(), path.strip_prefix(&key.value)?)))
            .filter(|(.., rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .min_by_key(|(.., rest)| rest.len()),
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}
