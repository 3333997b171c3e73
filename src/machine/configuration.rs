//! What machines that are alike have in common, and the ids by which they are known to be alike.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::Run;
use crate::record::{FieldName, Key, Status, Value, catalog};

/// Everything about a machine but its own values, such as UUIDs and exact memory sizes.
#[derive(Debug)]
pub struct Configuration {
    id: ConfigurationId,
    /// The host itself, then each device.
    pub components: Vec<Arc<Description>>,
    pub runs: Vec<Run>,
}

/// The fields of a host or device.
#[derive(Debug)]
pub struct Description {
    id: DescriptionId,
    pub shared: Vec<(FieldName, Value)>,
    /// The fields whose values each machine holds for itself.
    pub own: Vec<FieldName>,
    /// For each row of the table of fields, its place among `own` followed by `shared`.
    places: OnceLock<Box<[u32]>>,
}

/// A hash of the content, so equal configurations have one id wherever they were built.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConfigurationId(ContentHash);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DescriptionId(ContentHash);

type ContentHash = [u8; blake3::OUT_LEN];

impl Configuration {
    pub fn new(components: Vec<Arc<Description>>, runs: Vec<Run>) -> Self {
        let descriptions: Vec<_> = components.iter().map(|description| description.id).collect();
        Self { id: ConfigurationId(content_hash((descriptions, &runs))), components, runs }
    }

    pub fn id(&self) -> ConfigurationId {
        self.id
    }

    /// Partial for a host that is known only from observations.
    pub fn status(&self) -> Status {
        super::run::status(&self.runs)
    }
}

impl Description {
    pub fn new(mut shared: Vec<(FieldName, Value)>, own: Vec<FieldName>) -> Self {
        // In a fleet of unlike hosts, these lists are most of what is in memory.
        shared.shrink_to_fit();
        Self {
            id: DescriptionId(content_hash((&shared, &own))),
            shared,
            own,
            places: OnceLock::new(),
        }
    }

    /// The place of a field among `own` followed by `shared`, or one past them all. The rules ask
    /// each device for dozens of fields, which a search by name would make slow.
    #[inline]
    pub(super) fn place<T>(&self, key: Key<T>) -> usize {
        self.places.get_or_init(|| self.find_places())[key.index] as usize
    }

    fn find_places(&self) -> Box<[u32]> {
        let mut places = vec![u32::MAX; catalog::all().len()];
        let names = self.own.iter().chain(self.shared.iter().map(|(name, _)| name));
        for (place, name) in (0..).zip(names) {
            if let Some(spec) = catalog::spec(name).filter(|spec| spec.name == name) {
                places[spec.index] = places[spec.index].min(place);
            }
        }
        places.into()
    }

    pub fn id(&self) -> DescriptionId {
        self.id
    }
}

/// Too wide to collide, unlike the 64 bits of a standard hasher. It is never stored.
fn content_hash(content: impl Hash) -> ContentHash {
    struct Bytes(Vec<u8>);

    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.len() as u64
        }
    }

    let mut bytes = Bytes(Vec::with_capacity(4096));
    content.hash(&mut bytes);
    blake3::hash(&bytes.0).into()
}
