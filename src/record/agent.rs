//! Typed views of the caches, memory pools and ISAs that rocminfo prints for an agent.

use super::{Device, Key, Lookup, Value, key};

/// One level of an agent's cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cache {
    /// From 1 to 4.
    pub level: u8,
    /// Of one instance.
    pub size_bytes: u64,
}

/// One memory pool of an agent. Its GLOBAL pools are views of the same memory: do not add them up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pool<'a> {
    /// Its segment and flags, such as `global_coarse` or `group`.
    pub name: &'a str,
    /// `Size`.
    pub size_bytes: Option<u64>,
    /// `Allocatable`.
    pub allocatable: Option<bool>,
    /// `Alloc Granule`.
    pub granule_bytes: Option<u64>,
    /// `Alloc Recommended Granule`.
    pub recommended_granule_bytes: Option<u64>,
    /// `Alloc Alignment`.
    pub alignment_bytes: Option<u64>,
    /// `Accessible by all`.
    pub accessible_by_all: Option<bool>,
}

/// One instruction set that an agent runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Isa<'a> {
    /// Such as `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`.
    pub name: &'a str,
    /// `Fast f16`.
    pub fast_f16: Option<bool>,
    /// `Workgroup Max Size`.
    pub workgroup_max_size: Option<u64>,
    /// `Grid Max Size`.
    pub grid_max_size: Option<u64>,
    /// `FBarrier Max Size`.
    pub max_fbarriers: Option<u64>,
}

impl Device {
    /// The levels of cache that rocminfo printed, from the first.
    pub fn caches(&self) -> impl Iterator<Item = Cache> {
        let sizes =
            [key::CACHE_L1_BYTES, key::CACHE_L2_BYTES, key::CACHE_L3_BYTES, key::CACHE_L4_BYTES];
        (1..)
            .zip(sizes)
            .filter_map(|(level, size)| Some(Cache { level, size_bytes: self.fields.int(size)? }))
    }

    /// The memory pools that rocminfo printed, in order.
    pub fn pools(&self) -> impl Iterator<Item = Pool<'_>> {
        self.fields.words(key::POOLS).map(|name| {
            let prefix = format!("pool.{name}");
            let int = |key| self.member(&prefix, key)?.as_int();
            let flag = |key| self.member(&prefix, key)?.as_bool();
            Pool {
                name,
                size_bytes: int(key::POOL_SIZE_BYTES),
                allocatable: flag(key::POOL_ALLOCATABLE),
                granule_bytes: int(key::POOL_GRANULE_BYTES),
                recommended_granule_bytes: int(key::POOL_RECOMMENDED_GRANULE_BYTES),
                alignment_bytes: int(key::POOL_ALIGNMENT_BYTES),
                accessible_by_all: flag(key::POOL_ACCESSIBLE_BY_ALL),
            }
        })
    }

    /// The ISAs that rocminfo printed, in order: the exact target, then any generic one.
    pub fn isas(&self) -> impl Iterator<Item = Isa<'_>> {
        self.fields.iter().filter_map(|field| {
            // The first is `isa.name`, and later ones are `isa.generic.name` or `isa.3.name`.
            let prefix = field.name.strip_suffix(".name").filter(|it| it.starts_with("isa"))?;
            let int = |key| self.member(prefix, key)?.as_int();
            Some(Isa {
                name: field.value.as_text()?,
                fast_f16: self.member(prefix, key::ISA_FAST_F16).and_then(Value::as_bool),
                workgroup_max_size: int(key::ISA_WORKGROUP_MAX_SIZE),
                grid_max_size: int(key::ISA_GRID_MAX_SIZE),
                max_fbarriers: int(key::ISA_MAX_FBARRIERS),
            })
        })
    }

    /// With the prefix `pool.group`, the key `pool.*.size_bytes` reads `pool.group.size_bytes`.
    fn member<T>(&self, prefix: &str, key: Key<T>) -> Option<&Value> {
        let (_, member) = key.name.rsplit_once('.')?;
        self.fields.get(&format!("{prefix}.{member}"))
    }
}
