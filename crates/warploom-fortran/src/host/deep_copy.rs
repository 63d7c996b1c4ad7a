//! Assignment of derived types with allocatable CUDA components, which gfortran copies with `malloc`
//! and `memcpy`. Managed components are moved where they belong afterwards. With device components,
//! the assignment is spelled out one component at a time.

use warploom_syntax::Range;

use super::names::has_bindings;
use super::{Rewriter, conditional, construct};
use crate::model::*;

/// The two sides of an assignment, as text.
#[derive(Clone, Copy)]
struct Sides<'s> {
    to: &'s str,
    from: &'s str,
}

impl Rewriter<'_, '_> {
    /// The result of a function is moved, so only a variable needs it.
    pub(super) fn needs_deep_copy(&self, value: &Expr) -> bool {
        self.owns_device_data(value.ty)
            && self.program.is_variable(value)
            && !self.is_device_data(value)
    }

    pub(super) fn owns_device_data(&self, ty: Type) -> bool {
        self.program.any_component(ty, &|it| it.allocatable && it.memory.is_device_only())
    }

    pub(super) fn deep_assignment(
        &mut self,
        target: &Expr,
        to: &str,
        value: &Expr,
        from: &str,
    ) -> String {
        let mut steps = Vec::new();
        let sides = Sides { to, from };
        if let Some(variable) = self.program.whole_variable(target).filter(|it| it.allocatable)
            && target.rank == value.rank
        {
            steps.push(self.conform(variable, sides, value.range));
        }
        steps.push(self.copy_elements(
            value.ty,
            sides,
            (target.rank, value.rank),
            &mut Vec::new(),
            value.range,
        ));
        steps.join("\n")
    }

    /// Gives an allocatable the shape of the value.
    fn conform(&mut self, variable: &Variable, Sides { to, from }: Sides, range: Range) -> String {
        let rank = variable.array.rank();
        let allocated = self.intrinsic("allocated", &[to]);
        let differs = (1..=rank).map(|dimension| {
            [to, from].map(|it| self.intrinsic("size", &[it, &dimension.to_string()])).join(" /= ")
        });
        let differs: Vec<String> = differs.collect();
        let drop = (rank > 0).then(|| {
            conditional(
                &allocated,
                conditional(&differs.join(" .or. "), format!("deallocate({to})")),
            )
        });
        let mut create = vec![format!("allocate({to}{})", self.bounds_like(from, rank))];
        if variable.memory != Memory::Host {
            create.push(self.move_to(variable, to, variable.memory, range));
        }
        let create = conditional(&format!(".not. {allocated}"), create.join("\n"));
        drop.into_iter().chain([create]).collect::<Vec<_>>().join("\n")
    }

    /// `outer` holds the types that are being copied already.
    fn copy_elements(
        &mut self,
        ty: Type,
        sides: Sides,
        ranks: (u8, u8),
        outer: &mut Vec<Type>,
        range: Range,
    ) -> String {
        self.for_each_element([(sides.to, ranks.0), (sides.from, ranks.1)], |this, [to, from]| {
            this.copy_components(ty, Sides { to, from }, outer, range)
        })
    }

    /// Loops over the first of some conformable arrays or scalars, each given with its rank.
    pub(super) fn for_each_element<const N: usize>(
        &mut self,
        arrays: [(&str, u8); N],
        body: impl FnOnce(&mut Self, [&str; N]) -> String,
    ) -> String {
        // Only gfortran can say what is wrong with an array of unknown rank.
        if matches!(arrays[0].1, 0 | ANY_RANK) {
            return body(self, arrays.map(|it| it.0));
        }
        // A section cannot be subscripted, but a name for it can.
        let names = arrays.map(|(text, rank)| (self.names.fresh("array"), text, rank));
        let indices: Vec<String> = (0..arrays[0].1).map(|_| self.names.fresh("index")).collect();
        let elements = names.each_ref().map(|(name, _, rank)| {
            let subscripts = indices.iter().zip(1..=*rank).map(|(index, dimension)| {
                format!("{} + {index}", self.intrinsic("lbound", &[name, &dimension.to_string()]))
            });
            let subscripts: Vec<String> = subscripts.collect();
            if *rank == 0 { name.clone() } else { format!("{name}({})", subscripts.join(", ")) }
        });
        let mut text = body(self, elements.each_ref().map(String::as_str));
        for (index, dimension) in indices.iter().zip(1_u8..) {
            let extent = self.intrinsic("size", &[&names[0].0, &dimension.to_string()]);
            text = construct(&format!("do {index} = 0, {extent} - 1"), [text], "end do");
        }
        let associations = names.map(|(name, text, _)| format!("{name} => {text}")).join(", ");
        let text = construct(&format!("associate ({associations})"), [text], "end associate");
        construct("block", [format!("integer(8) :: {}", indices.join(", ")), text], "end block")
    }

    /// Moves the managed components of a variable that gfortran has just copied into.
    pub(super) fn settle_components(&mut self, object: &Expr, value: &Expr) -> Option<String> {
        let is_moved = matches!(value.kind, ExprKind::Call(_)) && value.rank == 0
            || !self.owns_managed_data(object.ty);
        if is_moved || self.is_device_data(object) {
            return None;
        }
        let text = self.reference_text(object);
        Some(self.settle(object.ty, (&text, object.rank), &mut Vec::new(), object.range))
    }

    pub(super) fn owns_managed_data(&self, ty: Type) -> bool {
        self.program.any_component(ty, &|it| it.allocatable && self.space_of(it) == Memory::Managed)
    }

    fn settle(
        &mut self,
        ty: Type,
        object: (&str, u8),
        outer: &mut Vec<Type>,
        range: Range,
    ) -> String {
        let program = self.program;
        if outer.contains(&ty) {
            return self.refuse_to_settle(range);
        }
        outer.push(ty);
        let text = self.for_each_element([object], |this, [element]| {
            let mut steps = Vec::new();
            for &id in components_of(program, ty) {
                let Some(component) = program[id].variable().filter(|it| !it.pointer) else {
                    continue;
                };
                let is_managed =
                    component.allocatable && this.space_of(component) == Memory::Managed;
                let is_nested = this.owns_managed_data(component.ty);
                if (is_managed || is_nested) && this.is_hidden(id) {
                    steps.push(this.refuse_to_settle(range));
                    continue;
                }
                let text = format!("{element}%{}", program[id].name);
                let own =
                    is_managed.then(|| this.move_to(component, &text, Memory::Managed, range));
                let inner = is_nested.then(|| {
                    this.settle(component.ty, (&text, component.array.rank()), outer, range)
                });
                let both = Vec::from_iter(own.into_iter().chain(inner).filter(|it| !it.is_empty()))
                    .join("\n");
                steps.push(match component.allocatable && !both.is_empty() {
                    true => conditional(&this.intrinsic("allocated", &[&text]), both),
                    false => both,
                });
            }
            steps.retain(|step| !step.is_empty());
            steps.join("\n")
        });
        outer.pop();
        text
    }

    /// Managed mode reaches into all types, most of which no kernel sees, so it makes no demands.
    fn refuse_to_settle(&mut self, range: Range) -> String {
        if !self.program.managed_mode {
            let message =
                "copying managed components of a type that is recursive or keeps them private";
            self.unsupported(range, message, "define the assignment for this type");
        }
        String::new()
    }

    /// Whether a component is private to another module.
    pub(super) fn is_hidden(&self, component: SymbolId) -> bool {
        let module = self.program[component].owner.and_then(|owner| self.program.module_of(owner));
        self.program[component].private && !module.is_some_and(|module| self.is_inside(module))
    }

    fn copy_components(
        &mut self,
        ty: Type,
        sides: Sides,
        outer: &mut Vec<Type>,
        range: Range,
    ) -> String {
        let program = self.program;
        let components = components_of(program, ty);
        if components.iter().any(|&id| self.is_hidden(id))
            || outer.contains(&ty)
            || matches!(ty, Type::Class(id) if !outer.is_empty() || is_extended(program, id))
        {
            let message = "copying allocatable CUDA components of a type that is recursive, polymorphic or has private components";
            self.unsupported(range, message, "define the assignment for this type");
            return String::new();
        }
        outer.push(ty);
        let mut steps = Vec::new();
        for &id in components {
            let [to, from] =
                [sides.to, sides.from].map(|side| format!("{side}%{}", program[id].name));
            steps.push(match program[id].variable().filter(|it| !it.pointer) {
                Some(component) => {
                    self.copy_component(component, Sides { to: &to, from: &from }, outer, range)
                }
                None => format!("{to} => {from}"),
            });
        }
        outer.pop();
        steps.join("\n")
    }

    fn copy_component(
        &mut self,
        component: &Variable,
        sides: Sides,
        outer: &mut Vec<Type>,
        range: Range,
    ) -> String {
        let Sides { to, from } = sides;
        let rank = component.array.rank();
        let owns_data = self.owns_device_data(component.ty)
            || self.owns_managed_data(component.ty) && !self.program.managed_mode;
        let is_nested = owns_data && !component.memory.is_device_only();
        let copy = match component.memory {
            _ if is_nested => self.copy_elements(component.ty, sides, (rank, rank), outer, range),
            Memory::Host => format!("{to} = {from}"),
            _ => self.copy(component.ty, to, from),
        };
        if !component.allocatable {
            return copy;
        }
        let steps = match component.memory {
            Memory::Host if !is_nested => vec![copy],
            memory if rank > 0 && !is_nested => vec![self.enclosed(|this| {
                let (handle, space) = (this.handle(component, to, range), this.memory_name(memory));
                let lower = this.intrinsic("lbound", &[from, "kind=8"]);
                let name = if has_bindings(this.program, component.ty) {
                    "assign_objects"
                } else {
                    "assign"
                };
                this.call_support(name, &[&handle, &space, from, &lower])
            })],
            _ => vec![self.conform(component, sides, range), copy],
        };
        let [to_exists, from_exists] = [to, from].map(|it| self.intrinsic("allocated", &[it]));
        let release =
            component.memory.is_device_only().then(|| self.release(component, to, range, &[]));
        let removal = release.flatten().unwrap_or_else(|| format!("deallocate({to})"));
        let otherwise = construct(&format!("else if ({to_exists}) then"), [removal], "end if");
        construct(&format!("if ({from_exists}) then"), steps, &otherwise)
    }
}

pub fn components_of(program: &Program, ty: Type) -> &[SymbolId] {
    ty.derived().and_then(|id| program[id].derived_type()).map_or(&[], |it| &it.components)
}

/// Whether a polymorphic value is known to be able to have more than its declared components.
fn is_extended(program: &Program, derived: SymbolId) -> bool {
    let mut definitions = program.symbols.iter().filter_map(|it| it.derived_type());
    program[derived].derived_type().is_none_or(|it| it.is_abstract)
        || definitions.any(|it| it.parent == Some(derived))
}
