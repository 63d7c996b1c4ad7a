//! Procedure references and their actual arguments.

use warploom_syntax::Range;

use super::expressions::{Edit, is_designator};
use super::{Rewriter, conditional, deferred_shape, integer_list, quoted};
use crate::model::*;

impl Rewriter<'_, '_> {
    /// A function reference, a defined operation or assignment, or a whole `call` statement.
    pub(super) fn call(&mut self, call: &Call, range: Range, is_statement: bool) -> Option<String> {
        let mut edits = self.arguments(call);
        let direct = self.direct_name(call);
        let cooked = &self.program.syntax.cooked;
        let before_name = &cooked.text[..call.name_range.start as usize];
        let is_operation = match call.via {
            Via::Binding { .. } => !before_name.trim_end().ends_with('%'),
            _ => matches!(call.via, Via::Operator),
        };
        match direct {
            Some(name) if is_operation => {
                let text = |argument: &Expr| {
                    let edit = edits.iter().find(|edit| edit.0 == argument.range);
                    edit.and_then(|edit| edit.1.clone()).unwrap_or_else(|| self.original(argument))
                };
                let (mut callee, mut arguments) =
                    (name, Vec::from_iter(call.arguments.iter().flatten()));
                if let Via::Binding { object, .. } = &call.via {
                    callee = format!("{}%{callee}", text(object));
                    arguments.retain(|argument| argument.range != object.range);
                }
                let arguments: Vec<String> = arguments.into_iter().map(text).collect();
                Some(format!(
                    "{}{callee}({})",
                    if is_statement { "call " } else { "" },
                    arguments.join(", ")
                ))
            }
            name => {
                edits.push((call.name_range, name));
                self.splice(range, edits)
            }
        }
    }

    pub(super) fn arguments(&mut self, call: &Call) -> Vec<Edit> {
        let procedure = self.program[call.procedure].procedure().filter(|it| it.explicit);
        let mut edits = Vec::new();
        for (index, actual) in call.arguments.iter().enumerate() {
            let Some(actual) = actual else { continue };
            let dummy = procedure.and_then(|it| self.program[*it.dummies.get(index)?].variable());
            let text = match (procedure, dummy) {
                _ if let Some(text) = self.cudafor_argument(call, index, actual) => Some(text),
                (Some(procedure), Some(dummy)) => self.argument(procedure, dummy, actual),
                _ => self.address_argument(actual),
            };
            if let Some(dummy) = dummy.filter(|it| it.intent == Some(Intent::Out) && !it.pointer)
                && procedure.is_some_and(|it| it.space.runs_on_host())
                && !self.frame.is_deferred
            {
                self.before_reset(actual, dummy.allocatable);
            }
            edits.extend(text.map(|text| (actual.range, Some(text))));
        }
        if let Via::Binding { object, .. } | Via::Pointer { object } = &call.via
            && !call.arguments.iter().flatten().any(|argument| argument.range == object.range)
        {
            edits.push((object.range, self.reference(object)));
        }
        edits
    }

    fn argument(
        &mut self,
        procedure: &Procedure,
        dummy: &Variable,
        actual: &Expr,
    ) -> Option<String> {
        if is_converted(dummy) && actual.ty != dummy.ty || actual.ty == Type::Boz {
            return Some(self.converted(actual, dummy.ty));
        }
        let wants_device =
            dummy.memory.is_device_only() || dummy.ignore.device || procedure.space.is_kernel();
        let is_read = dummy.intent == Some(Intent::In) && !dummy.pointer && !dummy.allocatable;
        let takes_stand_in = match self.is_device_data(actual) {
            true => wants_device,
            false => self.program.dummy_memory(procedure, dummy).is_device_only(),
        };
        if takes_stand_in && let Some(stand_in) = self.staged(actual, is_read) {
            return Some(stand_in);
        }
        if dummy.by_value
            || is_converted(dummy)
            || is_read && !wants_device && dummy.ty != Type::TypeStar
        {
            return self.value(actual);
        }
        let differs = dummy.ty != actual.ty && dummy.ty != Type::TypeStar
            || dummy.array.rank() != actual.rank && dummy.array.form != ArrayForm::AssumedRank;
        let ignores = dummy.ignore.ty || dummy.ignore.kind || dummy.ignore.rank;
        if differs && ignores && !is_unchecked(procedure, dummy) {
            return Some(self.reinterpreted(dummy, actual));
        }
        let needs_packing = dummy.contiguous && !dummy.pointer && !self.is_contiguous(actual);
        if needs_packing && self.memory(actual).is_on_device() && actual.has_strides() {
            return Some(self.packed(dummy, actual));
        }
        self.address_argument(actual)
    }

    /// An argument whose data must stay where it is.
    pub(super) fn address_argument(&mut self, actual: &Expr) -> Option<String> {
        if self.is_device_data(actual) && actual.rank > 0 && !actual.has_strides() {
            if let Some(stand_in) = self.staged(actual, false) {
                return Some(stand_in);
            }
            let message = "passing scattered elements of this device array";
            self.unsupported(actual.range, message, "assign it to a device array, and pass that");
        }
        self.reference(actual)
    }

    /// Whether gfortran can tell that an array is contiguous.
    fn is_contiguous(&self, array: &Expr) -> bool {
        let has_gaps =
            |it: &Variable| it.array.has_descriptor() && !it.allocatable && !it.contiguous;
        self.program.whole_variable(array).is_some_and(|it| !has_gaps(it)) && array.has_strides()
    }

    /// For a `contiguous` dummy, which gfortran would copy the argument for, element by element.
    fn packed(&mut self, dummy: &Variable, actual: &Expr) -> String {
        let array = self.reference_text(actual);
        let view = self.declare_view("packed", actual.ty, actual.rank, &array, actual.range);
        let address = format!("{}({array})", self.support("pack"));
        let shape = self.intrinsic("shape", &[&array, "8"]);
        let mut pack =
            format!("call {}", self.intrinsic("c_f_pointer", &[&address, &view, &shape]));
        let is_changed = if dummy.intent == Some(Intent::In) { ".false._4" } else { ".true._4" };
        let mut unpack = self.call_support("unpack", &[&array, &view, is_changed]);
        if self.program.whole_variable(actual).is_some_and(|it| it.optional) {
            let present = self.intrinsic("present", &[&array]);
            self.frame.before.push(format!("nullify({view})"));
            (pack, unpack) = (conditional(&present, pack), conditional(&present, unpack));
        }
        self.frame.before.push(pack);
        self.frame.after.push(unpack);
        view
    }

    /// The argument's memory, seen with the type and rank of a dummy that ignores them.
    fn reinterpreted(&mut self, dummy: &Variable, actual: &Expr) -> String {
        let data = self.reference_text(actual);
        if !self.program.is_variable(actual) {
            let message = "passing an expression to a module procedure's `ignore_tkr` dummy of another type or rank";
            self.unsupported(actual.range, message, "pass a variable");
        }
        let rank = if dummy.array.form == ArrayForm::AssumedRank {
            actual.rank
        } else {
            dummy.array.rank()
        };
        let view = self.declare_view("view", dummy.ty, rank, "' '", actual.range);
        let ones = |count: u8| std::iter::repeat_n("1".to_owned(), count.into());
        let shape = match actual.rank {
            _ if !dummy.array.has_descriptor() => integer_list(ones(rank)),
            0 => integer_list(ones(rank)),
            own if own == rank => self.intrinsic("shape", &[&data, "8"]),
            _ => integer_list(
                [self.intrinsic("size", &[&data, "kind=8"])].into_iter().chain(ones(rank - 1)),
            ),
        };
        let address = if actual.rank > 0 && !self.is_contiguous(actual) {
            let unpack = self.call_support("unpack", &[&data, &view, ".true._4"]);
            self.frame.after.push(unpack);
            format!("{}({data})", self.support("pack"))
        } else {
            format!("{}({data})", self.support("address"))
        };
        let arguments = [address.as_str(), &view, &shape];
        let bind = self.intrinsic("c_f_pointer", &arguments[..if rank == 0 { 2 } else { 3 }]);
        self.frame.before.push(format!("call {bind}"));
        view
    }

    pub(super) fn declare_view(
        &mut self,
        hint: &str,
        ty: Type,
        rank: u8,
        like: &str,
        range: Range,
    ) -> String {
        let name = self.names.fresh(hint);
        let ty = self.spell_type(ty, like, range);
        let contiguous = if rank == 0 { "" } else { ", contiguous" };
        self.frame.declare(format!("{ty}, pointer{contiguous} :: {name}{}", deferred_shape(rank)));
        name
    }

    /// The arguments that the CUDA modules take in ways that no Fortran interface can describe.
    fn cudafor_argument(&mut self, call: &Call, index: usize, actual: &Expr) -> Option<String> {
        let program = self.program;
        let module = &program[program.module_of(call.procedure)?].name;
        let name = &program[call.procedure].name;
        if !matches!(module.as_str(), "cudafor" | "cudadriver") {
            return None;
        }
        if let ExprKind::Procedure(kernel) = actual.kind {
            return self.kernel_entry(kernel);
        }
        let dummy = &program[*program[call.procedure].procedure()?.dummies.get(index)?];
        let (dummy_name, dummy) = (dummy.name.as_str(), dummy.variable()?);
        let is_address = |it: &Expr| {
            it.rank == 0
                && !program.memory(it).is_on_device()
                && ["c_devptr", "c_ptr"].iter().any(|name| program.is_named_type(it.ty, name))
        };
        if dummy_name == "devptr"
            && (name.starts_with("cudamalloc") || name.starts_with("cudafree"))
            && dummy.array.form == ArrayForm::AssumedRank
        {
            if program.whole_variable(actual).is_some_and(|it| it.array.form == ArrayForm::Deferred)
            {
                return Some(self.variable_handle(actual));
            }
            if !is_address(actual) {
                let message = format!(
                    "`{name}` of anything but an allocatable array, a pointer array or a `c_devptr`"
                );
                self.unsupported(actual.range, message, "use `allocate` and `deallocate`");
            }
            return None;
        }
        match dummy.ty {
            Type::TypeStar if dummy_name == "value" && name.starts_with("cudamemset") => {
                Some(self.converted(actual, call.arguments.first()?.as_ref()?.ty))
            }
            Type::TypeStar if dummy.array.is_array() && is_address(actual) => {
                let address = self.value_text(actual);
                Some(format!("{}({address})", self.support("bytes_at")))
            }
            // With `-i8`, a result is written into the low half of its variable.
            Type::Integer(4)
                if actual.ty == Type::Integer(8)
                    && actual.rank == 0
                    && !dummy.by_value
                    && dummy.intent.is_none() =>
            {
                let result = self.reference_text(actual);
                self.frame.before.push(format!("{result} = 0"));
                let view = self.reinterpreted(dummy, actual);
                self.frame.after.push(format!("if ({view} < 0) {result} = {view}"));
                Some(view)
            }
            Type::Character(_) if dummy.intent == Some(Intent::In) && actual.rank == 0 => {
                let text = self.value_text(actual);
                Some(format!(
                    "{} // {}",
                    self.intrinsic("trim", &[&text]),
                    self.intrinsic("achar", &["0"])
                ))
            }
            _ => None,
        }
    }

    /// A name for the symbol by which the runtime knows a module's kernel.
    pub(super) fn kernel_entry(&mut self, kernel: SymbolId) -> Option<String> {
        self.program[kernel]
            .procedure()
            .filter(|it| it.space.is_kernel() && it.form == ProcedureForm::Module)?;
        let (name, label) = (self.names.fresh("kernel"), quoted(&self.program.link_name(kernel)));
        let interface = self.support("entry");
        self.frame.declare(format!("procedure({interface}), bind(c, name={label}) :: {name}"));
        Some(name)
    }

    pub(super) fn intrinsic_subroutine(
        &mut self,
        call: &IntrinsicCall,
        range: Range,
    ) -> Option<String> {
        if call.intrinsic == Intrinsic::CFPointer
            && let (Some(address), Some(array), Some(shape)) =
                (call.argument("cptr"), call.argument("fptr"), call.argument("shape"))
            && self.program.whole_variable(array).is_some_and(|it| it.allocatable)
        {
            let address = self.as_c_ptr(address).unwrap_or_else(|| self.original(address));
            let (handle, shape) =
                (self.variable_handle(array), integer_list([self.value_text(shape)]));
            return Some(self.call_support("point", &[&handle, &address, &shape]));
        }
        let mut edits = Vec::new();
        for (dummy, argument) in call.intrinsic.dummies().zip(&call.arguments) {
            let Some(argument) = argument else { continue };
            let text = match (call.intrinsic, dummy) {
                (Intrinsic::CFPointer | Intrinsic::CFProcpointer, "cptr") => {
                    self.as_c_ptr(argument)
                }
                (Intrinsic::CFPointer, "fptr") | (Intrinsic::MoveAlloc, "from" | "to") => {
                    self.reference(argument)
                }
                (Intrinsic::CFPointer, _) => self.value(argument),
                _ if is_designator(argument) => self.definition(argument),
                _ => self.value(argument),
            };
            edits.push((argument.range, text));
        }
        if let (Intrinsic::MoveAlloc, Some(to)) = (call.intrinsic, call.argument("to")) {
            self.before_reset(to, true);
        }
        let text = self.splice(range, edits);
        if let (Intrinsic::MoveAlloc, Some(from), Some(to)) =
            (call.intrinsic, call.argument("from"), call.argument("to"))
            && self.space(from) != self.space(to)
            && (self.is_device_data(from) || self.is_device_data(to))
        {
            let message = "`move_alloc` between device memory and any other";
            self.unsupported(range, message, "give both variables the same attribute");
        }
        text
    }
}

/// An integer dummy that takes any kind, and is given its own.
fn is_converted(dummy: &Variable) -> bool {
    let is_scalar_input =
        dummy.by_value || dummy.intent == Some(Intent::In) && !dummy.array.is_array();
    dummy.ignore.kind && !dummy.ignore.ty && is_scalar_input && matches!(dummy.ty, Type::Integer(_))
}

/// Whether a dummy's `ignore_tkr` becomes gfortran's `no_arg_check`. That forbids any use of the
/// dummy, so it suits only interfaces. Other calls reinterpret their arguments.
pub fn is_unchecked(procedure: &Procedure, dummy: &Variable) -> bool {
    let ignores = dummy.ignore.ty || dummy.ignore.kind || dummy.ignore.rank;
    let has_body = matches!(procedure.form, ProcedureForm::Module | ProcedureForm::Internal)
        && procedure.space.runs_on_host();
    let is_address =
        !dummy.array.has_descriptor() && !dummy.by_value && !dummy.pointer && !dummy.allocatable;
    ignores && is_address && !has_body && !is_converted(dummy)
}
