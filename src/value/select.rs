/// Which parts of a document to build. A list passes its selection on to its items.
#[derive(Debug)]
pub enum Select {
    All,
    /// Checked for syntax, but not built.
    Nothing,
    /// Passed over as quickly as the syntax allows.
    Unread,
    /// The listed fields, and what to do with the others.
    Fields(&'static [(&'static str, Select)], &'static Select),
}

impl Select {
    pub const fn only(fields: &'static [(&'static str, Select)]) -> Self {
        Self::Fields(fields, &Self::Nothing)
    }

    /// As `only`, for text whose syntax has been checked before.
    pub const fn pick(fields: &'static [(&'static str, Select)]) -> Self {
        Self::Fields(fields, &Self::Unread)
    }

    /// The names of the listed fields.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let fields = if let Self::Fields(fields, _) = self { *fields } else { &[] };
        fields.iter().map(|(name, _)| *name)
    }

    pub(super) fn field(&self, key: &str) -> &Select {
        match self {
            Self::Fields(fields, rest) => fields.iter().find(|(name, _)| *name == key).map_or(rest, |(_, inner)| inner),
            other => other,
        }
    }

    pub(super) fn builds(&self) -> bool {
        !matches!(self, Self::Nothing | Self::Unread)
    }
}
