//! Declarations of local variables, named constants and module data.

use super::cpp::{self, Init, Item};
use super::writer::{Binding, Storage, Writer};
use super::{Result, address_function, names, types};
use crate::model::*;

/// Whether a symbol is a module's device data of fixed size, which the C++ file holds.
pub fn is_static_device_data(program: &Program, id: SymbolId) -> bool {
    is_module_variable(program, id)
        && program[id].variable().is_some_and(|variable| {
            variable.memory.is_on_device()
                && !types::is_indirect(variable)
                && variable.cray_pointer.is_none()
        })
}

pub fn is_module_variable(program: &Program, id: SymbolId) -> bool {
    program[id].owner.is_some_and(|owner| program[owner].module().is_some())
        && program[id].variable().is_some_and(|variable| matches!(variable.role, Role::Local))
}

fn storage_of(variable: &Variable) -> Storage {
    if types::is_indirect(variable) { Storage::Indirect } else { Storage::Direct }
}

impl<'a> Writer<'a> {
    /// How C++ names a variable, which is declared now if it has not been.
    pub fn binding(&mut self, id: SymbolId) -> Result<Binding> {
        if let Some(binding) = self.bindings.get(&id) {
            return Ok(binding.clone());
        }
        let (symbol, variable) = (&self.program[id], self.variable(id)?);
        if variable.common.is_some() || variable.equivalenced {
            let statement = if variable.equivalenced { "equivalence" } else { "common" };
            return Err(self.unsupported(format!("`{}`, which is in `{statement}`,", symbol.name)));
        }
        if let Some(pointer) = variable.cray_pointer {
            return self.cray_pointee(variable, pointer);
        }
        let owns = |frame: &super::writer::Frame| {
            let owner = frame.unit.and_then(|unit| self.program[unit.symbol].procedure());
            (frame.scope.is_some() && frame.scope == symbol.scope)
                || owner.is_some_and(|it| it.dummies.contains(&id) || it.result == Some(id))
        };
        let binding = match self.frames.iter().rposition(owns) {
            _ if variable.is_constant() => self.named_constant(id, variable)?,
            Some(frame) => {
                self.in_prologue(frame, symbol.range, |w| match w.frames[frame].unit {
                    Some(unit) if variable.is_dummy() => w.bind_dummy(unit.symbol, id),
                    _ => w.declare_local(id, variable),
                })?
            }
            None if is_module_variable(self.program, id) => self.module_variable(id, variable)?,
            None => return Err(self.host_variable(id)),
        };
        self.bindings.insert(id, binding.clone());
        Ok(binding)
    }

    fn host_variable(&self, id: SymbolId) -> warploom_diagnostics::Diagnostic {
        self.unsupported(format!("using the host's `{}`", self.program[id].name))
    }

    /// The bounds of an explicit-shape or assumed-size array, each as `{lower, upper}`.
    pub fn declared_bounds(&mut self, variable: &'a Variable) -> Result<Vec<cpp::Expr>> {
        let mut pairs = Vec::new();
        for Bounds { lower, upper } in &variable.array.bounds {
            let lower = self.integer_or(lower.as_ref(), 1)?;
            let upper = match upper {
                Some(upper) => self.integer(upper)?,
                None => cpp::Expr::name("wf::assumed_size"),
            };
            pairs.push(cpp::Expr::list([lower, upper]));
        }
        Ok(pairs)
    }

    /// A Cray pointee lies wherever its pointer says at each use.
    fn cray_pointee(&mut self, variable: &'a Variable, pointer: SymbolId) -> Result<Binding> {
        let element = self.variable_ty(variable)?;
        let address = self.binding(pointer)?.value.cast(element.clone().pointer());
        Ok(Binding::direct(match variable.array.bounds.len() {
            0 => address.dereference(),
            rank => cpp::Type::array("Array", element, rank)
                .call([address].into_iter().chain(self.declared_bounds(variable)?)),
        }))
    }

    pub fn declare_local(&mut self, id: SymbolId, variable: &'a Variable) -> Result<Binding> {
        let name = self.name(id);
        if let Some(derived) = variable.ty.derived().and_then(|id| self.program[id].derived_type())
            && derived.finals.iter().any(|&id| self.program.space(id).runs_on_device())
        {
            return Err(self.unsupported("finalisation"));
        }
        let has_constant_size =
            types::is_indirect(variable) || self.program.constant_bounds(&variable.array).is_some();
        if !has_constant_size {
            return self.automatic_array(name, variable).map(Binding::direct);
        }
        if let (Some(Length::Explicit(length)), None, false) = (
            &variable.length,
            types::constant_length(self.program, variable),
            variable.array.is_array() || types::is_indirect(variable),
        ) {
            let blanks = cpp::support("blanks", [self.integer(length)?]);
            let text = cpp::Variable::new(cpp::Type::support("String", []), name).value(blanks);
            return Ok(Binding::direct(self.declare(text)));
        }

        let mut local = cpp::Variable::new(self.storage_ty(variable)?, name);
        if variable.memory == Memory::Shared {
            local.specifiers = "__shared__";
        } else {
            local.specifiers = if variable.saved { "static" } else { "" };
            local.init = self.initial_value(variable)?.map_or(Init::None, Init::Value);
        }
        let is_automatic = local.specifiers.is_empty();
        let value = self.declare(local);
        if variable.allocatable && is_automatic {
            let data = match variable.array.is_array() {
                true => value.clone().member("data"),
                false => value.clone(),
            };
            let release = cpp::Type::support("Release", [self.variable_ty(variable)?]);
            self.local("Release", release, cpp::Expr::list([data]));
        }
        Ok(Binding::new(value, storage_of(variable)))
    }

    fn automatic_array(&mut self, name: String, variable: &'a Variable) -> Result<cpp::Expr> {
        let (element, rank) = (self.variable_ty(variable)?, variable.array.bounds.len());
        let bounds = self.declared_bounds(variable)?;
        if variable.memory != Memory::Shared {
            if variable.array.form != ArrayForm::Explicit {
                return Err(self.error(self.here, "a local array needs an upper bound"));
            }
            let array = self.automatic(name, element, rank, bounds);
            self.initialize_by_default(&array, variable)?;
            return Ok(array);
        }
        // The view is made first, since it is what knows the size.
        let ty = cpp::Type::array("Array", element.clone(), rank);
        let arguments = [cpp::Expr::null()].into_iter().chain(bounds);
        let view = self.declare(cpp::Variable::new(ty, name).arguments(arguments));
        let pool = cpp::Expr::name(SHARED_POOL);

        let start = match variable.array.form {
            ArrayForm::Explicit => {
                let size = self.declared_object(view.clone(), variable).size();
                pool.template_method("take", element, [size])
            }
            _ => pool.template_method("rest", element, []),
        };
        self.emit(view.clone().member("data").assign(start));
        Ok(view)
    }

    /// Declares an array whose size is known only at run time, with its bounds unless a callee
    /// will give them.
    pub fn automatic(
        &mut self,
        name: String,
        element: cpp::Type,
        rank: usize,
        bounds: Vec<cpp::Expr>,
    ) -> cpp::Expr {
        let ty = cpp::Type::array("Automatic", element, rank);
        let room =
            self.declare(cpp::Variable::new(ty.clone().member("Room"), format!("{name}Room")));
        self.declare(cpp::Variable::new(ty, name).arguments([room].into_iter().chain(bounds)))
    }

    /// Gives default initialisation to a variable that its declaration could not give it to.
    pub fn initialize_by_default(&mut self, value: &cpp::Expr, variable: &Variable) -> Result<()> {
        let Some(default) = self.default_value(variable.ty)? else { return Ok(()) };
        let default =
            self.literal(variable.ty.derived().map_or(variable.ty, Type::Derived), &default)?;
        let elements = self.declared_object(value.clone(), variable).elements();
        self.for_each(&elements.shape, |w, index| {
            let element = elements.at(w, index)?;
            w.emit(element.assign(default.clone()));
            Ok(())
        })
    }

    /// Lays out a scope's dynamic shared arrays, used or not: the automatic ones in order, and then
    /// those of assumed size.
    pub fn declare_dynamic_shared(&mut self, scope: ScopeId) -> Result<()> {
        let program = self.program;
        let mut dynamic = Vec::from_iter(program[scope].symbols.iter().filter_map(|&id| {
            let variable = program[id].variable()?;
            let is_dynamic = variable.memory == Memory::Shared
                && !variable.is_dummy()
                && !types::is_indirect(variable)
                && variable.cray_pointer.is_none()
                && program.constant_bounds(&variable.array).is_none();
            is_dynamic.then_some((
                variable.array.form != ArrayForm::Explicit,
                program[id].range,
                id,
            ))
        }));
        if dynamic.is_empty() {
            return Ok(());
        }
        dynamic.sort();
        let pool = cpp::Variable::new(cpp::Type::support("SharedMemory", []), SHARED_POOL);
        self.in_prologue(self.frames.len() - 1, dynamic[0].1, |w| Ok(w.declare(pool)))?;
        dynamic.into_iter().try_for_each(|(.., id)| self.binding(id).map(drop))
    }

    /// A constant that only the device can work out is a variable, set on entry.
    fn computed_constant(
        &mut self,
        id: SymbolId,
        variable: &'a Variable,
        formula: &'a Expr,
    ) -> Result<Binding> {
        self.in_prologue(0, self.here, |w| {
            let (ty, name) = (w.storage_ty(variable)?, w.name(id));
            let value = w.declare(cpp::Variable::new(ty, name));
            // The formula may ask for its own shape or kind.
            w.bindings.insert(id, Binding::direct(value.clone()));
            let places = w.declared_object(value.clone(), variable).elements();
            w.assign_elements(&places, variable.ty, formula).map(|()| Binding::direct(value))
        })
    }

    fn named_constant(&mut self, id: SymbolId, variable: &'a Variable) -> Result<Binding> {
        if variable.value.is_none()
            && !self.frames.is_empty()
            && let Some(formula) = self.program.formula_of(variable)
        {
            return self.computed_constant(id, variable, formula);
        }
        if let Some(binding) = self.file.variables.get(&id) {
            return Ok(binding.clone());
        }
        let symbol = &self.program[id];
        let value = variable.value.as_ref();
        let value =
            value.ok_or_else(|| self.unsupported(format!("the value of `{}`", symbol.name)))?;
        if !variable.array.is_array() {
            return self.literal(variable.ty, value).map(Binding::direct);
        }
        let name = format!("{}Table{}", names::identifier(&symbol.name), self.file.variables.len());
        let table = cpp::Variable::new(self.storage_ty(variable)?.constant(), name)
            .specifiers("static __device__")
            .value(self.variable_initializer(variable, value)?);
        Ok(self.declare_global(id, table, Storage::Direct))
    }

    fn declare_global(&mut self, id: SymbolId, global: cpp::Variable, storage: Storage) -> Binding {
        // A local variable may have the name of a binding label.
        let prefix = if global.name.bytes().any(|it| it.is_ascii_uppercase()) { "" } else { "::" };
        let binding = Binding::new(cpp::Expr::name(format!("{prefix}{}", global.name)), storage);
        self.file.declarations.push(Item::Variable(global));
        self.file.variables.insert(id, binding.clone());
        binding
    }

    fn static_data(&mut self, id: SymbolId, variable: &Variable) -> Result<cpp::Variable> {
        let name = match &variable.binding_label {
            Some(label) if names::is_linkable(label) => label.clone(),
            Some(label) => return Err(self.unsupported(format!("the name `{label}`"))),
            None => format!("{}_V", names::path(self.program, id)),
        };
        Ok(cpp::Variable::new(self.storage_ty(variable)?, name))
    }

    /// Defines a symbol of one of this file's modules, if it is device data of fixed size.
    pub fn define_module_variable(mut self, id: SymbolId) -> Result<()> {
        if !is_static_device_data(self.program, id) {
            return Ok(());
        }
        self.here = self.program[id].range;
        let variable = self.variable(id)?;
        let mut global = self.static_data(id, variable)?.specifiers(match variable.memory {
            Memory::Constant => "__constant__",
            Memory::Managed => "__managed__",
            Memory::Shared => return Err(self.unsupported("a module variable that is `shared`")),
            _ => "__device__",
        });
        global.init = self.initial_value(variable)?.map_or(Init::None, Init::Value);
        self.declare_global(id, global, Storage::Direct);
        let address = self.static_address(id)?;
        self.file.definitions.push(Item::Function(cpp::Function {
            result: cpp::Type::void().pointer(),
            body: Some(vec![cpp::Stmt::Return(Some(address))]),
            ..cpp::Function::new("extern \"C\"", address_function(self.program, id))
        }));
        Ok(())
    }

    /// How host code finds a module's device data of fixed size, on the current device.
    pub fn static_address(&mut self, id: SymbolId) -> Result<cpp::Expr> {
        let address = self.binding(id)?.value.address();
        Ok(match self.variable(id)?.memory {
            Memory::Managed => address.cast(cpp::Type::void().pointer()),
            _ => cpp::support("symbol_address", [address]),
        })
    }

    fn module_variable(&mut self, id: SymbolId, variable: &'a Variable) -> Result<Binding> {
        let is_indirect = types::is_indirect(variable);
        let is_managed = is_indirect && self.program.managed_mode;
        if !variable.memory.is_on_device() && !is_managed {
            return Err(self.host_variable(id));
        }
        if is_indirect && variable.array.is_array() && self.module_arrays.is_some() {
            self.module_arrays.get_or_insert_default().push(id);
            let name = self.name(id);
            return self.in_prologue(0, self.here, |w| w.view_of_parameters(name, variable));
        }
        self.reach.mirror |= is_indirect;
        if let Some(binding) = self.file.variables.get(&id) {
            return Ok(binding.clone());
        }
        if !is_indirect {
            let global = self.static_data(id, variable)?.specifiers(match variable.memory {
                Memory::Constant => "extern __constant__",
                Memory::Managed => "extern __managed__",
                _ => "extern __device__",
            });
            return Ok(self.declare_global(id, global, Storage::Direct));
        }

        let name = format!("{}_In_{}", names::path(self.program, id), self.file.tag);
        let copy = cpp::Variable::new(self.storage_ty(variable)?, &name).specifiers("__constant__");
        let addresses = [self.host_descriptor(id, variable)?.address(), copy.expr().address()];
        let binding = self.declare_global(id, copy, Storage::Indirect);
        let mirror = cpp::Variable::new(cpp::Type::support("Mirror", []), format!("{name}_Mirror"));
        let mirror = mirror.specifiers("static").arguments(addresses);
        self.file.declarations.push(Item::Variable(mirror));
        Ok(binding)
    }

    /// gfortran's own variable, for a module's allocatable or pointer.
    pub fn host_descriptor(&mut self, id: SymbolId, variable: &Variable) -> Result<cpp::Expr> {
        let name = format!("{}_OnHost", names::path(self.program, id));
        let mut original =
            cpp::Variable::new(self.storage_ty(variable)?, &name).specifiers("extern");
        original.init = Init::Symbol(names::gfortran(self.program, id));
        if self.file.declared.insert(name.clone()) {
            self.file.declarations.push(Item::Variable(original));
        }
        Ok(cpp::Expr::name(name))
    }
}

const SHARED_POOL: &str = "DynamicShared";
