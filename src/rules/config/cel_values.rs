//! Our trees as CEL values. What a mask or a stand-in hides becomes a value that nothing can be done with.

use std::collections::HashMap;
use std::sync::Arc;

use cel::ExecutionError;
use cel::common::traits::Indexer;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, Type};
use cel::common::value::{CowVal, Val};

use crate::value::Value;

/// Something that the dump does not show, or shows only these fields of.
#[derive(Clone, Debug, Default)]
struct Unread(Arc<HashMap<String, Box<dyn Val>>>);

static UNREAD: Type = Type::new_unspecified_type("unread");

pub fn is_unread(value: &dyn Val) -> bool {
    value.get_type().name() == UNREAD.name()
}

pub fn unread_error() -> ExecutionError {
    ExecutionError::function_error(UNREAD.name(), "")
}

pub fn unread() -> Box<dyn Val> {
    Box::new(Unread::default())
}

pub fn list(items: Vec<Box<dyn Val>>) -> Box<dyn Val> {
    Box::new(CelList::from(items))
}

pub fn whole(value: &Value) -> Box<dyn Val> {
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(value) => Box::new(CelBool::from(*value)),
        Value::Int(value) => Box::new(CelInt::from(*value)),
        Value::Float(value) => Box::new(CelDouble::from(*value)),
        Value::Masked(_) => unread(),
        Value::Str(_) if value.has_stand_in() => unread(),
        Value::Str(text) => Box::new(CelString::from(text.to_string())),
        Value::List(items) => list(items.iter().map(whole).collect()),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| (CelMapKey::from(key.to_string()), whole(value)));
            Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
        }
    }
}

/// For a tree whose maps may have further keys, such as values without the chart's defaults.
pub fn partial(value: &Value) -> Box<dyn Val> {
    if !value.is_map() {
        return if value.is_null() { unread() } else { whole(value) };
    }
    Box::new(Unread(Arc::new(value.entries().map(|(key, value)| (key.into(), partial(value))).collect())))
}

impl Unread {
    fn known(&self, key: &dyn Val) -> Result<&(dyn Val + 'static), ExecutionError> {
        let known = key.downcast_ref::<CelString>().and_then(|key| self.0.get(key.inner()));
        known.map(|value| &**value).ok_or_else(unread_error)
    }
}

impl Val for Unread {
    fn get_type(&self) -> &Type {
        &UNREAD
    }

    fn cel_type() -> &'static Type {
        &UNREAD
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v>
    where
        Self: 'v,
    {
        Box::new(self.clone())
    }
}

impl Indexer for Unread {
    fn get<'b, 'v>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        Ok(CowVal::Borrowed(self.known(key)?))
    }

    fn steal<'v>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        Ok(self.known(key)?.clone_as_boxed())
    }
}
