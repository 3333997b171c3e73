//! The structure that clinfo's layouts share: a count, the platforms, then each platform's name
//! again with its devices.

use super::core_fields;
use crate::grammar::builder::{Draft, DumpBuilder, Subject};
use crate::record::catalog::{FieldSpec, Scope};
use crate::record::{DiagnosticCode, Dialect, Key, List, Lookup, key};

const PLATFORM_NAME: Key<String> = key::CL_PLATFORM_NAME;
const NAME: Key<String> = key::CL_DEVICE_NAME;
const TYPE: Key<List> = key::CL_DEVICE_TYPE;
const BOARD_NAME: Key<String> = key::CL_DEVICE_BOARD_NAME_AMD;
const UNITS: Key<u64> = key::CL_DEVICE_MAX_COMPUTE_UNITS;
const EXTENSIONS: Key<List> = key::CL_DEVICE_EXTENSIONS;

/// Printed once for each device, so that a second one belongs to the next.
const ONCE_EACH: [&str; 7] = [
    NAME.name,
    TYPE.name,
    BOARD_NAME.name,
    UNITS.name,
    EXTENSIONS.name,
    key::CL_DEVICE_GLOBAL_MEM_SIZE.name,
    key::CL_DRIVER_VERSION.name,
];

#[derive(Default)]
pub struct PlatformList {
    pub platform_count: Option<u64>,
    /// For each platform, whether its list of devices has begun.
    listed: Vec<bool>,
    /// The platform whose devices are being listed.
    current: Option<usize>,
    /// The devices that follow are compiler targets, or repeat those of another platform.
    pub is_past_hardware: bool,
}

impl PlatformList {
    pub fn announce_platforms(&mut self, builder: &mut DumpBuilder, count: u64, line: u32) {
        self.platform_count = Some(count);
        if count == 0 {
            builder.note(DiagnosticCode::NoPlatform, line, "the OpenCL loader found no platform");
        }
    }

    /// Begins the devices of the platform that was just named.
    pub fn open_list(&mut self, builder: &mut DumpBuilder, count: Option<u64>) {
        self.listed.resize(builder.platforms.len(), false);
        let named = match builder.subject {
            Subject::Platform(last) if is_bare_name(&builder.platforms[last]) => Some(last),
            _ => None,
        };
        let unlisted = (0..named.unwrap_or(self.listed.len())).filter(|&index| !self.listed[index]);
        let name = |index: usize| builder.platforms[index].fields.text(PLATFORM_NAME);
        // Two platforms can share a name, so the first of that name without a list is meant. If
        // all that were announced have been named, a new name is one that someone has edited.
        let platform = match named {
            Some(last) => {
                let are_all_named = self.platform_count == Some(last as u64);
                let is_meant = |&index: &usize| name(index) == name(last) || name(index).is_none();
                let next_due = unlisted.clone().next().filter(|_| are_all_named);
                unlisted.clone().find(is_meant).or(next_due).or(Some(last))
            }
            None => unlisted.clone().next(),
        };
        if let Some(index) = platform.filter(|_| named.is_some() && named != platform)
            && let Some(again) = builder.platforms.pop()
            && !builder.platforms[index].has_printed(PLATFORM_NAME)
        {
            // Lines that lost their name may be any platform's.
            builder.platforms[index] = again;
        }
        if let Some(index) = platform {
            self.listed[index] = true;
            builder.platforms[index].device_count = count;
        }
        // `--null-platform` adds one that is not in the count and repeats the default one.
        self.is_past_hardware =
            platform.zip(self.platform_count).is_some_and(|(index, count)| index as u64 >= count);
        (self.current, builder.subject) = (platform, Subject::Dump);
    }

    pub fn open_device(&mut self, builder: &mut DumpBuilder, line: u32, is_opened: bool) {
        builder.open_device(Draft { is_opened, platform: self.current, ..Draft::at(line) });
    }

    /// Moves to what the property describes. False if that is not hardware.
    pub fn move_to(
        &mut self,
        builder: &mut DumpBuilder,
        spec: &FieldSpec,
        dialect: Dialect,
        line: u32,
    ) -> bool {
        match spec.scope {
            Scope::Platform => {
                // Only AMD's program prints anything of a platform before its name.
                let is_late_name = spec.name == PLATFORM_NAME
                    && (dialect != Dialect::Amd
                        || builder.current().has_printed(key::CL_PLATFORM_EXTENSIONS));
                if is_late_name
                    || !matches!(builder.subject, Subject::Platform(_))
                    || builder.current().printed.contains(spec)
                {
                    builder.open_platform(line);
                }
            }
            Scope::Opencl => {
                if matches!(builder.subject, Subject::Platform(_)) {
                    self.open_list(builder, None);
                }
                if self.is_past_hardware {
                    return false;
                }
                let opens = if dialect == Dialect::Amd { spec.is(TYPE) } else { spec.is(NAME) };
                let repeats =
                    builder.current().printed.contains(spec) && ONCE_EACH.contains(&spec.name);
                if opens || repeats || builder.subject == Subject::Dump {
                    self.open_device(builder, line, opens);
                }
            }
            _ => builder.subject = Subject::Dump,
        }
        true
    }

    /// Whether every announced device has been printed to its end.
    pub fn is_whole(&self, builder: &DumpBuilder) -> bool {
        let announced: Option<u64> = builder
            .platforms
            .iter()
            .try_fold(0, |sum: u64, platform| Some(sum.saturating_add(platform.device_count?)));
        self.platform_count == Some(builder.platforms.len() as u64)
            && announced == Some(builder.devices.len() as u64)
            && builder.devices.last().is_none_or(|device| device.has_printed(EXTENSIONS))
    }

    pub fn conclude(&mut self, builder: &mut DumpBuilder) {
        self.drop_repeated_platforms(builder);
        let is_filtered = builder.devices.iter().all(|device| !device.is_opened);
        builder.drop_fragments(|device| {
            device.is_opened
                || device.has_printed(NAME)
                || is_filtered && device.has_printed(BOARD_NAME)
        });
        builder.devices.iter_mut().for_each(|device| core_fields::derive(&mut device.fields));
        for (line, gap) in self.gaps(builder) {
            builder.note_missing(line, gap);
        }
    }

    /// clinfo names each platform again above its devices. If the text ends just there, that name
    /// is no further platform.
    fn drop_repeated_platforms(&mut self, builder: &mut DumpBuilder) {
        self.listed.resize(builder.platforms.len(), false);
        let mut new_index = Vec::new();
        let mut kept: Vec<Draft> = Vec::new();
        for (platform, is_listed) in builder.platforms.drain(..).zip(&self.listed) {
            let name = platform.fields.text(PLATFORM_NAME);
            let is_repeat = !is_listed
                && is_bare_name(&platform)
                && kept.iter().any(|known| known.fields.text(PLATFORM_NAME) == name);
            let is_extra = self.platform_count.is_some_and(|count| kept.len() as u64 >= count);
            new_index.push((!is_repeat && !is_extra).then_some(kept.len()));
            kept.extend((!is_repeat && !is_extra).then_some(platform));
        }
        builder.platforms = kept;
        for device in &mut builder.devices {
            device.platform = device.platform.and_then(|index| *new_index.get(index)?);
        }
    }

    fn gaps(&self, builder: &DumpBuilder) -> Vec<(u32, String)> {
        let mut gaps = Vec::new();
        match self.platform_count {
            None => gaps.push((
                builder.dump.line,
                "the header `Number of platforms` is missing".to_owned(),
            )),
            Some(count) if count > builder.platforms.len() as u64 => {
                gaps.push((
                    builder.dump.line,
                    format!(
                        "{count} platforms are announced and {} shown",
                        builder.platforms.len()
                    ),
                ));
            }
            Some(_) => {}
        }
        for (index, platform) in builder.platforms.iter().enumerate() {
            let shown =
                builder.devices.iter().filter(|device| device.platform == Some(index)).count()
                    as u64;
            match platform.device_count {
                None => gaps.push((
                    platform.line,
                    "this platform's `Number of devices` is missing".to_owned(),
                )),
                Some(count) if count > shown => gaps.push((
                    platform.line,
                    format!("this platform announces {count} devices and shows {shown}"),
                )),
                Some(_) => {}
            }
        }
        for device in &builder.devices {
            let is_cut = |spec: &FieldSpec| {
                spec.is(EXTENSIONS)
                    && !device.fields.has(EXTENSIONS)
                    && builder.has_noted(DiagnosticCode::CutValue)
            };
            let mut core = [NAME.spec(), TYPE.spec(), UNITS.spec(), EXTENSIONS.spec()].into_iter();
            if let Some(spec) = core.find(|spec| !device.printed.contains(spec) || is_cut(spec)) {
                gaps.push((device.line, format!("this device has no line for {}", spec.name)));
            }
        }
        gaps
    }
}

fn is_bare_name(platform: &Draft) -> bool {
    platform.has_printed(PLATFORM_NAME)
        && platform.fields.iter().all(|field| field.name() == PLATFORM_NAME)
}
