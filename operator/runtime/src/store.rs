//! The resources of one kind, as the watches last saw them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::{NamespacedName, Stored};

pub struct Store<K>(RwLock<HashMap<NamespacedName, Arc<Stored<K>>>>);

impl<K> Default for Store<K> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K> Store<K> {
    pub fn get(&self, name: &NamespacedName) -> Option<Arc<Stored<K>>> {
        self.0.read().get(name).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Stored<K>>> {
        self.0.read().values().cloned().collect()
    }

    pub(crate) fn names(&self) -> Vec<NamespacedName> {
        self.0.read().keys().cloned().collect()
    }

    pub(crate) fn set(&self, name: NamespacedName, stored: Option<Arc<Stored<K>>>) {
        match stored {
            Some(stored) => self.0.write().insert(name, stored),
            None => self.0.write().remove(&name),
        };
    }
}
