//! Declares stored types beside the types that the code uses, with the conversions between them.
//!
//! Each conversion names every field and variant, so a change to a type in use does not compile until the format says
//! how it is stored.

pub trait Frozen {
    type InUse;

    fn freeze(value: Self::InUse) -> Self;
    fn thaw(self) -> Self::InUse;
}

impl<T: Frozen> Frozen for Option<T> {
    type InUse = Option<T::InUse>;

    fn freeze(value: Self::InUse) -> Self {
        value.map(T::freeze)
    }

    fn thaw(self) -> Self::InUse {
        self.map(T::thaw)
    }
}

impl<T: Frozen> Frozen for Vec<T> {
    type InUse = Vec<T::InUse>;

    fn freeze(value: Self::InUse) -> Self {
        value.into_iter().map(T::freeze).collect()
    }

    fn thaw(self) -> Self::InUse {
        self.into_iter().map(T::thaw).collect()
    }
}

/// For types whose JSON is already fixed: by Rust, by Kubernetes, or as a stored format of their own.
macro_rules! unchanged {
    ($($type:ty),* $(,)?) => {$(
        impl Frozen for $type {
            type InUse = Self;

            fn freeze(value: Self) -> Self {
                value
            }

            fn thaw(self) -> Self {
                self
            }
        }
    )*};
}

macro_rules! structs {
    ($($(#[$outer:meta])* $name:ident = $in_use:path { $($(#[$inner:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        $(#[$outer])*
        pub struct $name {
            $($(#[$inner])* $field: $type,)*
        }

        impl Frozen for $name {
            type InUse = $in_use;

            fn freeze(value: $in_use) -> Self {
                let $in_use { $($field),* } = value;
                Self { $($field: Frozen::freeze($field)),* }
            }

            fn thaw(self) -> $in_use {
                $in_use { $($field: self.$field.thaw()),* }
            }
        }
    )*};
}

macro_rules! enums {
    ($($(#[$outer:meta])* $name:ident = $in_use:path { $($(#[$inner:meta])* $variant:ident),* })*) => {$(
        #[derive(PartialEq, Serialize, Deserialize)]
        $(#[$outer])*
        pub enum $name {
            $($(#[$inner])* $variant),*
        }

        impl Frozen for $name {
            type InUse = $in_use;

            fn freeze(value: $in_use) -> Self {
                match value {
                    $(Self::InUse::$variant => Self::$variant),*
                }
            }

            fn thaw(self) -> $in_use {
                match self {
                    $(Self::$variant => Self::InUse::$variant),*
                }
            }
        }
    )*};
}

pub(super) use {enums, structs, unchanged};
