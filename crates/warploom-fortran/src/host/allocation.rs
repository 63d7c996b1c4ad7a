//! `allocate` and `deallocate`.
//!
//! A CUDA variable stays allocatable, which keeps its bounds, `move_alloc` and its release at the
//! end of a scope. gfortran allocates one element, and the runtime exchanges that for the real
//! storage. Where gfortran must initialise the elements, it allocates them all and they are moved.

use warploom_syntax::Range;

use super::expressions::Edit;
use super::names::is_common_type;
use super::{Rewriter, conditional, construct, deferred_shape, integer_list};
use crate::model::*;

/// gfortran's own failures, which it gives a message for, lie above all of CUDA's error codes.
const FIRST_GFORTRAN_STATUS: u32 = 5000;

/// The bounds that an object is allocated with.
pub enum Shape {
    /// The lower and the upper bound of each dimension.
    Given(Vec<(String, String)>),
    Like(String),
}

/// One object of an `allocate` statement.
pub struct Request<'r> {
    pub object: &'r Expr,
    pub shape: Shape,
    /// What gives the dynamic type: text for before the object, and after it.
    pub type_options: (String, String),
    pub stat: Option<String>,
    pub errmsg: Option<String>,
    pub range: Range,
}

impl Rewriter<'_, '_> {
    /// Where a variable's storage is allocated.
    pub(super) fn space(&self, object: &Expr) -> Memory {
        self.program.whole_variable(object).map_or(Memory::Host, |it| self.space_of(it))
    }

    pub(super) fn space_of(&self, variable: &Variable) -> Memory {
        match variable.memory {
            Memory::Host if self.program.managed_mode && self.suits_managed_mode(variable) => {
                Memory::Managed
            }
            memory if memory.is_device_only() => Memory::Device,
            memory => memory,
        }
    }

    /// Kernels have no use for strings, lone numbers and data of unknown types.
    fn suits_managed_mode(&self, variable: &Variable) -> bool {
        let can_be_named = |id: SymbolId| {
            let is_hidden = self.program[id].private
                && !self.program.module_of(id).is_some_and(|it| self.is_inside(it));
            self.program[id].derived_type().is_some() && !is_hidden
        };
        let is_data = variable
            .ty
            .derived()
            .map_or(is_common_type(variable.ty) && variable.array.is_array(), can_be_named);
        is_data && (variable.allocatable || variable.pointer && !self.is_pure)
    }

    pub(super) fn space_name(&mut self, object: &Expr) -> String {
        self.memory_name(self.space(object))
    }

    pub(super) fn memory_name(&mut self, memory: Memory) -> String {
        self.support(match memory {
            Memory::Host => "pageable",
            _ if memory.is_device_only() => "device",
            _ => memory.name(),
        })
    }

    /// The `warploom_variable` of an allocatable or a pointer.
    pub(super) fn variable_handle(&mut self, object: &Expr) -> String {
        let text = self.reference_text(object);
        let variable = self.program.whole_variable(object).cloned().unwrap_or_default();
        self.handle(&variable, &text, object.range)
    }

    pub(super) fn handle(&mut self, variable: &Variable, text: &str, range: Range) -> String {
        let rank = variable.array.rank();
        if is_common_type(variable.ty) {
            return format!(
                "{}({text})",
                self.support(if rank == 0 { "scalar" } else { "descriptor" })
            );
        }
        let ty = match (variable.ty, &variable.length) {
            (Type::Character(kind), Some(Length::Deferred)) => format!("character(:, {kind})"),
            (Type::Character(kind), _) => format!("character(*, {kind})"),
            (ty, _) => self.spell_type(ty, text, range),
        };
        let (purity, attributes) = if variable.pointer {
            ("", "pointer")
        } else {
            ("pure ", "allocatable, target, intent(in)")
        };
        let shape = if rank > 0 && matches!(variable.ty, Type::Derived(_)) {
            "(..)".to_owned()
        } else {
            deferred_shape(rank)
        };
        let body = ["import".to_owned(), format!("{ty}, {attributes} :: warploom_object{shape}")];
        let header = format!("{purity}integer(8) function warploom_identity(warploom_object)");
        self.frame.declare(construct(
            "interface",
            [construct(&header, body, "end function")],
            "end interface",
        ));
        let bytes = if rank == 0 { self.intrinsic("sizeof", &[text]) } else { "-1".to_owned() };
        format!("{}(warploom_identity({text}), {bytes})", self.support("variable"))
    }

    /// Moves what gfortran has allocated into the memory where it belongs.
    pub(super) fn move_to(
        &mut self,
        variable: &Variable,
        text: &str,
        space: Memory,
        range: Range,
    ) -> String {
        self.enclosed(|this| this.call_move(variable, text, space, "", range))
    }

    /// `stat` is empty, or that argument with its comma.
    fn call_move(
        &mut self,
        variable: &Variable,
        text: &str,
        space: Memory,
        stat: &str,
        range: Range,
    ) -> String {
        let rest = format!("{}, {}{stat}", self.memory_name(space), self.place(range));
        if !matches!(variable.ty, Type::Class(_) | Type::ClassStar) {
            let handle = self.handle(variable, text, range);
            return self.call_support("move", &[&handle, &rest]);
        }
        // gfortran passes a polymorphic variable by copying it in and out, so it has no handle.
        let ty = self.spell_type(variable.ty, text, range);
        let attribute = if variable.pointer { "pointer" } else { "allocatable" };
        let declarations = [
            "import".to_owned(),
            format!(
                "{ty}, {attribute}, intent(inout) :: object{}",
                deferred_shape(variable.array.rank())
            ),
            "integer(8), value :: bytes\ninteger(4), value :: space".to_owned(),
            "character(*), intent(in) :: place\ntype(*), intent(inout), optional :: stat(..)"
                .to_owned(),
        ];
        let header = "pure subroutine warploom_move_object(object, bytes, space, place, stat)";
        let body = construct(header, declarations, "end subroutine");
        self.frame.declare(construct("interface", [body], "end interface"));
        format!("call warploom_move_object({text}, {}, {rest})", self.intrinsic("sizeof", &[text]))
    }

    pub(super) fn allocates_cuda_data(&self, allocate: &Allocate) -> bool {
        allocate.objects.iter().any(|it| self.space(&it.object) != Memory::Host)
            || allocate.source.as_ref().is_some_and(|it| {
                self.is_device_data(it) || self.needs_deep_copy(it) || self.owns_managed_data(it.ty)
            })
            || allocate.pinned.is_some()
            || allocate.stream.is_some()
    }

    pub(super) fn plain_allocation(&mut self, allocate: &Allocate) -> Vec<Edit> {
        let objects = allocate.objects.iter().map(|it| &it.object);
        let mut edits: Vec<Edit> =
            objects.chain(&allocate.mold).map(|it| (it.range, self.reference(it))).collect();
        let bounds = allocate.objects.iter().flat_map(|it| &it.bounds);
        let values =
            bounds.flat_map(|(lower, upper)| lower.iter().chain([upper])).chain(&allocate.source);
        edits.extend(values.map(|it| (it.range, self.value(it))));
        edits
    }

    pub(super) fn allocate(&mut self, allocate: &Allocate, range: Range) -> String {
        let stat = allocate.stat.as_ref().map(|it| self.reference_text(it));
        let mut steps = Vec::new();
        let model = allocate.source.as_ref().or(allocate.mold.as_ref());
        let is_variable = |it: &Expr| {
            self.program.is_variable(it) && (it.has_strides() || allocate.source.is_none())
        };
        // An expression is evaluated once, whatever the number of objects.
        let (model, association) = match model {
            Some(model) if is_variable(model) => (Some((model, self.reference_text(model))), None),
            Some(model)
                if allocate.objects.len() == 1
                    && self.is_copied(allocate, &allocate.objects[0].object) =>
            {
                (Some((model, self.value_text(model))), None)
            }
            Some(model) => {
                let name = self.names.fresh("source");
                let association = format!("associate ({name} => {})", self.value_text(model));
                (Some((model, name)), Some(association))
            }
            None => (None, None),
        };
        for allocation in &allocate.objects {
            self.allocate_object(allocate, allocation, model.as_ref(), &stat, range, &mut steps);
        }
        if let Some(stat) = &stat {
            let succeeded = format!("{stat} == 0");
            steps
                .iter_mut()
                .skip(1)
                .for_each(|step| *step = conditional(&succeeded, std::mem::take(step)));
            let message = allocate.errmsg.as_ref().map(|it| self.reference_text(it));
            steps.extend(message.map(|it| {
 format!("if (0 < {stat} .and. {stat} < {FIRST_GFORTRAN_STATUS}) {it} = 'not enough CUDA memory'")
}));
        }
        if let Some(pinned) = &allocate.pinned {
            let pinned = self.reference_text(pinned);
            steps.push(format!("{pinned} = .true."));
            let is_pinned = |it: &&Allocation| self.space(&it.object) == Memory::Pinned;
            for allocation in Vec::from_iter(allocate.objects.iter().filter(is_pinned)) {
                steps.push(self.enclosed(|this| {
                    let handle = this.variable_handle(&allocation.object);
                    format!("if (.not. {}({handle})) {pinned} = .false.", this.support("is_pinned"))
                }));
            }
        }
        match association {
            Some(association) => construct(&association, steps, "end associate"),
            None => steps.join("\n"),
        }
    }

    /// Whether gfortran copies the source, into storage that can then be moved.
    fn is_copied(&self, allocate: &Allocate, object: &Expr) -> bool {
        let is_direct = is_common_type(object.ty) && self.space(object) == Memory::Device;
        allocate
            .source
            .as_ref()
            .is_some_and(|it| !is_direct && !self.is_device_data(it) && !self.needs_deep_copy(it))
    }

    fn allocate_object(
        &mut self,
        allocate: &Allocate,
        allocation: &Allocation,
        model: Option<&(&Expr, String)>,
        stat: &Option<String>,
        range: Range,
        steps: &mut Vec<String>,
    ) {
        let object = &allocation.object;
        let bounds = allocation.bounds.iter().map(|(lower, upper)| {
            (
                lower.as_ref().map_or("1".to_owned(), |it| self.value_text(it)),
                self.value_text(upper),
            )
        });
        let bounds: Vec<_> = bounds.collect();
        let shape = match model {
            Some((_, model)) if bounds.is_empty() && object.rank > 0 => Shape::Like(model.clone()),
            _ => Shape::Given(bounds),
        };
        let source = model.filter(|_| allocate.source.is_some());
        let takes_type = !is_common_type(object.ty) && !matches!(object.ty, Type::Derived(_));
        let is_copied = self.is_copied(allocate, object);
        let head = self.editor.text(Range::new(range.start, allocate.objects[0].range.start));
        let ty =
            head.split_once('(').filter(|_| allocate.ty.is_some()).map_or("", |it| it.1).to_owned();
        let options = match model {
            Some((_, model)) if is_copied => format!(", source={model}"),
            Some((_, model)) if takes_type => format!(", mold={model}"),
            _ => String::new(),
        };
        let errmsg = allocate.errmsg.as_ref().map(|it| self.reference_text(it));
        steps.extend(self.allocation(Request {
            object,
            shape,
            type_options: (ty, options),
            stat: stat.clone(),
            errmsg,
            range,
        }));
        steps.extend(
            source
                .filter(|_| is_copied)
                .and_then(|(source, _)| self.settle_components(object, source)),
        );
        if let Some((source, text)) = source.filter(|_| !is_copied) {
            let to = self.reference_text(object);
            steps.push(match self.needs_deep_copy(source) && !self.is_device_data(object) {
                true => self.deep_assignment(object, &to, source, text),
                false => self.copy(object.ty, &to, text),
            });
        }
    }

    /// The statements that allocate one object. With a `stat`, each must succeed before the next.
    pub(super) fn allocation(&mut self, request: Request) -> Vec<String> {
        let Request { object, shape, type_options: (ty, options), stat, errmsg, range } = request;
        let text = self.reference_text(object);
        let mut variable = self.program.whole_variable(object).cloned().unwrap_or_default();
        variable.allocatable = !variable.pointer;
        let space = self.space(object);
        let is_initialised =
            self.program.any_component(object.ty, &|it| it.initial.is_some() || it.allocatable);
        let is_moved = space == Memory::Host
            || is_initialised
            || !ty.is_empty()
            || !options.is_empty()
            || !is_common_type(object.ty) && !matches!(object.ty, Type::Derived(_));
        let host_bounds = match &shape {
            _ if object.rank == 0 => String::new(),
            _ if !is_moved => format!("({})", vec!["1"; object.rank.into()].join(",")),
            Shape::Given(bounds) => format!(
                "({})",
                Vec::from_iter(bounds.iter().map(|(lower, upper)| format!("{lower}:{upper}")))
                    .join(", ")
            ),
            Shape::Like(_) if !options.is_empty() => String::new(),
            Shape::Like(model) => self.bounds_like(model, object.rank),
        };
        let stat = stat.map_or(String::new(), |stat| format!(", stat={stat}"));
        let errmsg = errmsg.map_or(String::new(), |errmsg| format!(", errmsg={errmsg}"));
        let mut steps = vec![format!("allocate({ty}{text}{host_bounds}{options}{stat}{errmsg})")];
        if space == Memory::Host {
            return steps;
        }
        if is_moved {
            steps.push(self.enclosed(|this| this.call_move(&variable, &text, space, &stat, range)));
            return steps;
        }
        let bounds = match shape {
            _ if object.rank == 0 => String::new(),
            Shape::Given(bounds) => {
                let (lower, upper): (Vec<_>, Vec<_>) = bounds.into_iter().unzip();
                format!(", {}", integer_list(lower.into_iter().chain(upper)))
            }
            Shape::Like(model) => {
                format!(
                    ", {}",
                    integer_list(
                        ["lbound", "ubound"].map(|name| self.intrinsic(name, &[&model, "kind=8"]))
                    )
                )
            }
        };
        steps.push(self.enclosed(|this| {
            let (handle, space) = (this.handle(&variable, &text, range), this.memory_name(space));
            let rest = format!("{}{bounds}{stat}", this.place(range));
            this.call_support("allocate", &[&handle, &space, &rest])
        }));
        steps
    }

    /// Allocates a scalar that is about to be assigned to.
    pub(super) fn allocation_if_absent(&mut self, object: &Expr, range: Range) -> String {
        let request = Request {
            object,
            shape: Shape::Given(Vec::new()),
            type_options: Default::default(),
            stat: None,
            errmsg: None,
            range,
        };
        let (steps, text) = (self.allocation(request), self.reference_text(object));
        conditional(&format!(".not. {}", self.intrinsic("allocated", &[&text])), steps.join("\n"))
    }
}
