//! Expressions. Each function gives the new text, or `None` where the old will do.
//!
//! Device data whose value is wanted is fetched by a function, so that it works wherever an
//! expression may stand.

use warploom_syntax::Range;

use super::Rewriter;
use super::names::is_common_type;
use crate::model::*;

/// The highest rank that `warploom_fetch` has specifics for.
const HIGHEST_FETCHED_RANK: u8 = 4;

pub type Edit = (Range, Option<String>);

impl Rewriter<'_, '_> {
    /// An expression whose value host code reads.
    pub(super) fn value(&mut self, expr: &Expr) -> Option<String> {
        let is_copy = matches!(
            expr.kind,
            ExprKind::Array(_) | ExprKind::Parenthesized(_) | ExprKind::Intrinsic(_)
        );
        if is_copy
            && expr.ty.derived().is_some()
            && self.owns_device_data(expr.ty)
            && !is_null(expr)
        {
            let message = "an expression that copies a type with allocatable device components";
            self.unsupported(expr.range, message, "assign the variables one at a time");
        }
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Procedure(_) | ExprKind::Builtin(_) => None,
            ExprKind::Call(call) => {
                let text = self.call(call, expr.range, false);
                if !self.is_device_data(expr) || !is_common_type(expr.ty) {
                    return text;
                }
                let text = text.unwrap_or_else(|| self.editor.text(expr.range));
                Some(format!("{}({text})", self.support("fetch")))
            }
            ExprKind::Intrinsic(call) => self.intrinsic_function(expr, call),
            ExprKind::Array(items) => {
                let mut edits = self.list(items, &mut Self::value);
                edits.extend(self.constructor_type(expr, items));
                self.splice(expr.range, edits)
            }
            ExprKind::Structure(values) => self.structure(expr, values),
            // An unknown procedure or component may want the address.
            ExprKind::Unresolved(_) => self.children(expr, Self::reference),
            _ if self.is_device_data(expr) => Some(self.fetch(expr)),
            _ if is_designator(expr) => self.designator(expr),
            _ => self.extended_operation(expr).or_else(|| self.children(expr, Self::value)),
        }
    }

    pub(super) fn value_text(&mut self, expr: &Expr) -> String {
        self.value(expr).unwrap_or_else(|| self.original(expr))
    }

    /// A value, converted as an assignment would convert it.
    pub(super) fn converted(&mut self, expr: &Expr, ty: Type) -> String {
        let text = self.value_text(expr);
        let name = match ty {
            _ if ty == expr.ty || ty.kind() == Some(UNKNOWN_KIND) => return text,
            Type::Logical(kind) if matches!(expr.ty, Type::Integer(_)) => {
                return self.intrinsic("logical", &[&format!("({text}) /= 0"), &kind.to_string()]);
            }
            Type::Integer(_) => "int",
            Type::Real(_) => "real",
            Type::Complex(_) => "cmplx",
            Type::Logical(_) => "logical",
            _ => return text,
        };
        self.intrinsic(name, &[&text, &format!("kind={}", ty.kind().unwrap_or_default())])
    }

    /// An expression that is passed on by its address, if it has one.
    pub(super) fn reference(&mut self, expr: &Expr) -> Option<String> {
        match &expr.kind {
            ExprKind::Call(call) => self.call(call, expr.range, false),
            _ if is_designator(expr) => self.designator(expr),
            _ => self.value(expr),
        }
    }

    pub(super) fn reference_text(&mut self, expr: &Expr) -> String {
        self.reference(expr).unwrap_or_else(|| self.original(expr))
    }

    /// A variable that host code changes.
    pub(super) fn definition(&mut self, expr: &Expr) -> Option<String> {
        if self.is_device_data(expr) && is_designator(expr) {
            Some(self.through_host_copy(expr, true))
        } else {
            self.reference(expr)
        }
    }

    /// The text as it stands. An expression that the compiler has made up has none, and is a name.
    pub(super) fn original(&self, expr: &Expr) -> String {
        match (&expr.kind, expr.range.is_empty()) {
            (ExprKind::Variable(id), true) => self.program[*id].name.clone(),
            (ExprKind::Component { base, component }, true) => {
                format!("{}%{}", self.original(base), self.program[*component].name)
            }
            (ExprKind::Literal(Value::Integer(value)), true) => value.to_string(),
            _ => self.editor.text(expr.range),
        }
    }

    /// Where the data of a variable, or of a function's result, is declared to lie.
    pub(super) fn memory(&self, expr: &Expr) -> Memory {
        match self.program.is_variable(expr) {
            true => self.program.memory(expr),
            false => self.program.result_memory(expr),
        }
    }

    pub(super) fn is_device_data(&self, expr: &Expr) -> bool {
        self.memory(expr).is_device_only()
    }

    fn fetch(&mut self, expr: &Expr) -> String {
        let whole = self.whole_device_variable(expr);
        let has_copy = !self.frame.is_empty() && {
            let whole = self.reference_text(whole);
            self.frame.copy_of(&whole).is_some()
        };
        let is_fetchable = is_common_type(expr.ty) && expr.rank <= HIGHEST_FETCHED_RANK;
        if has_copy || !is_fetchable || !expr.has_strides() {
            return self.through_host_copy(expr, false);
        }
        let data = self.reference_text(expr);
        format!("{}({data})", self.support("fetch"))
    }

    /// The designator, with as little as possible of its device data replaced by a host copy.
    fn through_host_copy(&mut self, expr: &Expr, is_changed: bool) -> String {
        let whole = self.whole_device_variable(expr);
        let is_whole = std::ptr::eq(expr, whole);
        match expr.base() {
            Some(base) if !is_whole && (self.frame.is_deferred || !expr.has_strides()) => {
                let base = Some(self.through_host_copy(base, is_changed));
                self.part(expr, base).unwrap_or_default()
            }
            _ => {
                let original = self.reference_text(expr);
                self.host_copy(expr, original, is_changed)
            }
        }
    }

    /// The leftmost part of a designator that is device data.
    fn whole_device_variable<'e>(&self, expr: &'e Expr) -> &'e Expr {
        match expr.base() {
            Some(base) if self.is_device_data(base) => self.whole_device_variable(base),
            _ => expr,
        }
    }

    fn designator(&mut self, expr: &Expr) -> Option<String> {
        if let ExprKind::Variable(id) = expr.kind {
            return self.view(id, expr);
        }
        let base = expr.base()?;
        if let Some(component) = self.program.whole_variable(expr)
            && (component.allocatable || component.pointer)
            && self.is_device_data(base)
        {
            let message =
                "host code that follows an allocatable or pointer component of device data";
            let help = "give the parent the `managed` attribute, or work on a host copy of it";
            self.unsupported(expr.range, message, help);
        }
        let base = self.reference(base);
        self.part(expr, base)
    }

    /// A part reference, given the new text of its base.
    fn part(&mut self, expr: &Expr, mut base: Option<String>) -> Option<String> {
        let base_expr = expr.base()?;
        let mut edits = Vec::new();
        expr.for_each_child(&mut |child| {
            let text = if std::ptr::eq(child, base_expr) { base.take() } else { self.value(child) };
            edits.extend(text.map(|text| (child.range, Some(text))));
        });
        self.splice(expr.range, edits)
    }

    fn children(
        &mut self,
        expr: &Expr,
        edit: fn(&mut Self, &Expr) -> Option<String>,
    ) -> Option<String> {
        let mut edits = Vec::new();
        expr.for_each_child(&mut |child| {
            edits.extend(edit(self, child).map(|it| (child.range, Some(it))))
        });
        self.splice(expr.range, edits)
    }

    /// The items of an array constructor or an I/O list.
    pub(super) fn list(
        &mut self,
        items: &[ListItem],
        edit: &mut dyn FnMut(&mut Self, &Expr) -> Option<String>,
    ) -> Vec<Edit> {
        let mut edits = Vec::new();
        for item in items {
            match item {
                ListItem::Value(value) => {
                    edits.extend(edit(self, value).map(|it| (value.range, Some(it))))
                }
                ListItem::ImpliedDo(implied) => self.deferred(|this| {
                    implied.control.for_each_expr(&mut |it| edits.push((it.range, this.value(it))));
                    edits.extend(this.list(&implied.items, edit));
                }),
            }
        }
        edits
    }

    fn structure(&mut self, expr: &Expr, values: &[Option<Expr>]) -> Option<String> {
        let program = self.program;
        let definition = expr.ty.derived().and_then(|id| program[id].derived_type());
        let components = definition.map_or(&[][..], |it| &it.components);
        let mut edits = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let Some(value) = value else { continue };
            let component = components.get(index).and_then(|&id| program[id].variable());
            if component.is_some_and(|it| it.allocatable && it.memory.is_device_only())
                && !is_null(value)
            {
                let message = "a structure constructor that fills an allocatable device component";
                self.unsupported(value.range, message, "assign to the component afterwards");
            }
            let is_whole = value.rank > 0 && self.program.whole_variable(value).is_some();
            let text = match component {
                Some(component) if component.pointer => self.reference(value),
                // The component takes the bounds, which the result of a function would not have.
                Some(it) if it.allocatable && is_whole && self.is_device_data(value) => {
                    Some(self.through_host_copy(value, false))
                }
                _ => self.value(value),
            };
            edits.push((value.range, text));
        }
        self.splice(expr.range, edits)
    }

    fn intrinsic_function(&mut self, expr: &Expr, call: &IntrinsicCall) -> Option<String> {
        use Intrinsic::*;
        if call.intrinsic == OnDevice {
            return Some(".false.".to_owned());
        }
        if let Some(text) =
            self.declared_shape(expr, call).or_else(|| self.device_reduction(expr, call))
        {
            return Some(text);
        }

        let wants_address = matches!(call.intrinsic, Associated | CLoc | Loc);
        let is_inquiry =
            call.intrinsic.class() == IntrinsicClass::Inquiry && call.intrinsic != CAssociated;
        let mut edits = Vec::from_iter(call.argument("stream").map(|it| self.without_argument(it)));
        for (index, argument) in call.arguments.iter().enumerate() {
            let Some(argument) = argument else { continue };
            let text = match (call.intrinsic, index) {
                _ if wants_address => self.reference(argument),
                (CAssociated, _) => self.as_c_ptr(argument),
                // A static variable's own declaration has the answer.
                (_, 0) if is_inquiry && matches!(argument.kind, ExprKind::Variable(_)) => None,
                (_, 0) if is_inquiry => self.reference(argument),
                (Null, _) | (Transfer | ExtendsTypeOf | SameTypeAs, 1) => self.reference(argument),
                _ => self.value(argument),
            };
            edits.extend(text.map(|text| (argument.range, Some(text))));
        }
        self.splice(expr.range, edits)
    }

    /// Removes an argument that is not the first, with its keyword.
    pub(super) fn without_argument(&self, argument: &Expr) -> Edit {
        let before = &self.program.syntax.cooked.text[..argument.range.start as usize];
        let comma = before.rfind(',').unwrap_or_default() as u32;
        (Range::new(comma, argument.range.end), Some(String::new()))
    }

    /// An address as the procedures of `iso_c_binding` take it.
    pub(super) fn as_c_ptr(&mut self, address: &Expr) -> Option<String> {
        // gfortran mistakes the type of these two where `cudafor` has passed them on.
        if let ExprKind::Intrinsic(call) = &address.kind
            && matches!(call.intrinsic, Intrinsic::CLoc | Intrinsic::CFunloc)
            && self.program.symbols.iter().any(|it| it.module().is_some() && it.name == "cudafor")
        {
            let data = self.reference_text(call.arguments.first()?.as_ref()?);
            return Some(self.intrinsic(call.intrinsic.name(), &[&data]));
        }
        if !self.program.is_named_type(address.ty, "c_devptr") {
            return self.value(address);
        }
        let address = self.value_text(address);
        Some(format!("{}({}({address}))", self.support("address"), self.support("bytes_at")))
    }

    /// The text of a range with some of its parts replaced, if any are.
    pub(super) fn splice(
        &self,
        range: Range,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Option<String> {
        let edits = edits.into_iter().filter_map(|(part, text)| Some((part, text?)));
        let mut edits: Vec<_> =
            edits.filter(|(part, _)| !part.is_empty() && range.contains(*part)).collect();
        if edits.is_empty() {
            return None;
        }
        edits.sort_by_key(|(part, _)| part.start);
        let mut text = String::new();
        let mut done = range.start;
        for (part, new) in edits {
            if part.start >= done {
                text += &(self.editor.text(Range::new(done, part.start)) + &new);
                done = part.end;
            }
        }
        Some(text + &self.editor.text(Range::new(done, range.end)))
    }
}

pub fn is_designator(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Variable(_)) || expr.base().is_some()
}

fn is_null(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Intrinsic(call) if call.intrinsic == Intrinsic::Null)
}
