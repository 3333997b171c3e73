//! One agent of rocminfo, with its pools and ISAs.

use crate::grammar::builder::{Draft, DumpBuilder, SpecSet, Subject};
use crate::grammar::label::{Heading, Labelled};
use crate::record::catalog::{self, FieldSpec, Scope, Syntax};
use crate::record::{DiagnosticCode, FieldName, Fields, List, Lookup, Role, Value, key};
use crate::transcript::Line;

/// More pools or ISAs than any agent has. Further ones are not named, which keeps naming linear.
const MOST_MEMBERS: usize = 64;

/// The part of an agent that the next label belongs to.
#[derive(Debug, Default, PartialEq, Eq)]
enum AgentBlock {
    #[default]
    Agent,
    /// The pool's name is known once its `Segment:` is.
    Pool(Option<String>),
    /// The second ISA and later ones have a qualifier in their fields' names.
    Isa(Option<String>),
    CacheDump,
}

#[derive(Default)]
pub struct AgentReader {
    section: AgentBlock,
    /// The labels that the current pool or ISA has printed.
    section_labels: SpecSet,
    isa_count: usize,
    /// The field that `x`, `y` and `z` rows go to.
    axes: Option<FieldName>,
}

impl AgentReader {
    pub fn open(&mut self, builder: &mut DumpBuilder, agent: Draft) {
        /// What a GPU agent prints, so that its fields are allocated once.
        const USUAL_FIELDS: usize = 96;
        *self = Self::default();
        builder.open_device(Draft { fields: Fields(Vec::with_capacity(USUAL_FIELDS)), ..agent });
    }

    /// Lines whose agent's heading is lost still need an agent to go to.
    fn ensure_open(&mut self, builder: &mut DumpBuilder, line: &Line) {
        if !matches!(builder.subject, Subject::Device(_)) {
            self.open(builder, Draft::at(line.number));
        }
    }

    fn enter(&mut self, builder: &mut DumpBuilder, section: AgentBlock, line: &Line) {
        self.ensure_open(builder, line);
        self.section = section;
        self.section_labels.clear();
        self.axes = None;
    }

    pub fn heading(
        &mut self,
        builder: &mut DumpBuilder,
        labelled: Labelled,
        line: &Line,
    ) -> Option<Role> {
        let is_numbered = labelled.value.parse::<u32>().is_ok();
        let is_open = matches!(builder.subject, Subject::Device(_));
        match labelled.label.heading? {
            Heading::AgentSection => self.enter(builder, AgentBlock::Agent, line),
            Heading::IsaList if labelled.value.is_empty() && is_open => {
                self.enter(builder, AgentBlock::Agent, line)
            }
            Heading::Pool if is_numbered => self.enter(builder, AgentBlock::Pool(None), line),
            Heading::Isa if is_numbered => self.enter(builder, AgentBlock::Isa(None), line),
            Heading::CacheDump if is_open => self.enter(builder, AgentBlock::CacheDump, line),
            Heading::Segment => return Some(self.segment(builder, labelled.value, line)),
            Heading::Axis => return self.axis(builder, labelled, line),
            _ => return None,
        }
        Some(Role::Heading)
    }

    /// A pool is named by its segment and flags, since the order of pools varies by release.
    fn segment(&mut self, builder: &mut DumpBuilder, printed: &str, line: &Line) -> Role {
        self.enter(builder, AgentBlock::Pool(None), line);
        if line.unterminated {
            return Role::Cut;
        }
        if printed.is_empty() {
            return Role::Field;
        }
        let mut name = String::with_capacity(printed.len());
        for word in printed.split(|c: char| !c.is_ascii_alphabetic()) {
            if !matches!(word, "" | "FLAGS" | "GRAINED") {
                name.extend((!name.is_empty()).then_some('_'));
                name.push_str(word);
            }
        }
        name.make_ascii_lowercase();
        let fields = &mut builder.current().fields;
        fields.offer(key::POOLS, List::default(), line.number);
        if let Some(Value::List(pools)) = fields.get_mut(key::POOLS.name)
            && pools.len() < MOST_MEMBERS
        {
            let is_namesake = |pool: &&str| {
                pool.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_') == name
            };
            match pools.iter().filter_map(Value::as_text).filter(is_namesake).count() {
                0 => {}
                earlier => name = format!("{name}_{}", earlier + 1),
            }
            pools.push(name.as_str().into());
            self.section = AgentBlock::Pool(Some(name));
        } else {
            note_too_many(builder, "pools", line);
        }
        Role::Field
    }

    fn axis(&mut self, builder: &mut DumpBuilder, labelled: Labelled, line: &Line) -> Option<Role> {
        let name = self
            .axes
            .as_ref()
            .filter(|_| labelled.value.starts_with(|c: char| c.is_ascii_digit()))?;
        let axis = match labelled.label.text.trim_end_matches(':') {
            "x" | "Dim[0]" => 0,
            "y" | "Dim[1]" => 1,
            _ => 2,
        };
        let (size, role) = builder.read(Syntax::Int, labelled.value, line);
        if let (Some(Value::Int(size)), Some(Value::List(sizes))) =
            (size, builder.current().fields.get_mut(name))
        {
            // ROCm 1.x read pairs of 16-bit workgroup sizes as one number; the rest is stray memory.
            let is_packed = labelled.label.text.starts_with("Dim") && name.contains("workgroup");
            match (axis, sizes.len()) {
                (0, 0) if is_packed && size > 0xffff => {
                    sizes.extend([size & 0xffff, size >> 16].map(Value::Int))
                }
                (1, 2) => sizes.push(Value::Int(size & 0xffff)),
                (axis, known) if axis == known => sizes.push(Value::Int(size)),
                _ => {}
            }
        }
        Some(role)
    }

    pub fn field(
        &mut self,
        builder: &mut DumpBuilder,
        labelled: Labelled,
        line: &Line,
    ) -> Option<Role> {
        let Labelled { label, value, .. } = labelled;
        let in_scope = |scope| label.fields.iter().copied().filter(move |spec| spec.scope == scope);
        let is_name = label.text == "Name:";
        let names_isa = is_name && (value.starts_with("amdgcn") || value.starts_with("AMD:AMDGPU"));
        let awaits_isa_name =
            matches!(self.section, AgentBlock::Isa(None)) && self.section_labels.is_empty();
        self.axes = None;
        if self.section == AgentBlock::CacheDump && (is_name || label.text == "Size:") {
            return Some(Role::Trailer);
        }
        if names_isa || is_name && awaits_isa_name {
            // A further ISA is known by the end of its name.
            if line.unterminated && self.isa_count > 0 {
                return Some(Role::Cut);
            }
            self.open_isa(builder, value, line);
        }
        let is_in_isa = matches!(self.section, AgentBlock::Isa(_))
            && (!is_name || names_isa || awaits_isa_name);
        if let Some(spec) = in_scope(Scope::Agent)
            .next()
            .filter(|_| !is_in_isa || in_scope(Scope::Isa).next().is_none())
        {
            return Some(self.agent_field(builder, spec, value, line));
        }
        let scope = if is_in_isa { Scope::Isa } else { Scope::Pool };
        if !matches!(builder.subject, Subject::Device(_)) && label.text == "Size:" {
            return None;
        }
        let spec = in_scope(scope).find(|spec| !self.section_labels.contains(spec));
        let name = spec.and_then(|spec| match &self.section {
            AgentBlock::Isa(None) => Some(spec.name.into()),
            AgentBlock::Isa(Some(isa)) => Some(catalog::member_name(spec, isa)),
            AgentBlock::Pool(Some(pool)) => Some(catalog::member_name(spec, pool)),
            _ => None,
        });
        let (Some(spec), Some(name)) = (spec, name) else {
            // Its pool or ISA is lost, so it cannot be named.
            self.ensure_open(builder, line);
            // A CPU has no ISA, so this line is the end of a GPU whose start is lost.
            let is_cpu = builder.current().fields.text(key::DEVICE_TYPE) == Some("CPU");
            if is_cpu
                && in_scope(Scope::Isa).next().is_some()
                && !builder.has_noted(DiagnosticCode::Fragment)
            {
                builder.note_fragment(line.number);
            }
            return Some(Role::Trailer);
        };
        self.section_labels.insert(spec);
        Some(self.record(builder, name, spec, value, line))
    }

    fn open_isa(&mut self, builder: &mut DumpBuilder, name: &str, line: &Line) {
        self.ensure_open(builder, line);
        self.isa_count += 1;
        let section = match self.isa_count {
            1 => AgentBlock::Isa(None),
            2 if name.contains("generic") => AgentBlock::Isa(Some("generic".to_owned())),
            count if count <= MOST_MEMBERS => AgentBlock::Isa(Some(count.to_string())),
            _ => {
                note_too_many(builder, "ISAs", line);
                AgentBlock::CacheDump
            }
        };
        self.enter(builder, section, line);
    }

    fn agent_field(
        &mut self,
        builder: &mut DumpBuilder,
        spec: &'static FieldSpec,
        printed: &str,
        line: &Line,
    ) -> Role {
        self.ensure_open(builder, line);
        let agent = builder.current();
        // A label that comes again, or a name that comes late, is the next agent's.
        let is_late_name = spec.is(key::NAME) && !agent.fields.0.is_empty();
        if agent.printed.contains(spec) || is_late_name {
            self.open(builder, Draft::at(line.number));
        }
        self.section = AgentBlock::Agent;
        builder.current().printed.insert(spec);
        self.record(builder, spec.name.into(), spec, printed, line)
    }

    fn record(
        &mut self,
        builder: &mut DumpBuilder,
        name: FieldName,
        spec: &FieldSpec,
        printed: &str,
        line: &Line,
    ) -> Role {
        if spec.syntax == Syntax::Ints {
            self.axes = Some(name.clone());
        }
        builder.record_as(name, spec.syntax, printed, line)
    }
}

fn note_too_many(builder: &mut DumpBuilder, what: &str, line: &Line) {
    let message = format!("an agent's {what} past the first {MOST_MEMBERS} are left out");
    builder.note(DiagnosticCode::Elided, line.number, message);
}
