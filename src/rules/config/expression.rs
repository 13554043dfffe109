//! A known issue's condition, in CEL. It is checked when it is read, and guarded so that it can neither run long
//! nor take an unread value for a real one.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators};
use cel::parser::PrattParser;
use regex::RegexBuilder;

use super::guards::{self, Guard, Test};
use super::read::choices;
use super::subject::VARIABLES;
use crate::dump::Gap;
use crate::kube::range::{self, Range};
use crate::value::prose::{Prose, called, ours, prose, said};

const MOST_BYTES: usize = 4096;
const MOST_LEVELS: u16 = 32;
/// Of one compiled regular expression.
const MOST_PATTERN_BYTES: usize = 1 << 19;

/// Functions whose cost follows from the size of their arguments.
const FUNCTIONS: &[&str] = &[
    "size",
    "contains",
    "startsWith",
    "endsWith",
    "matches",
    "satisfies",
    "int",
    "uint",
    "double",
    "string",
    "bool",
    "type",
    "dyn",
];
/// The parser expands these, unless their arguments are wrong.
const MACROS: &[&str] = &["has", "all", "exists", "exists_one", "filter", "map"];
const TYPES: &[&str] = &["int", "uint", "double", "string", "bool", "bytes", "list", "map", "null_type"];

pub struct Expression {
    pub(super) tree: IdedExpr,
    pub(super) source: String,
    /// The patterns and ranges, compiled once. The tree refers to them by position.
    pub(super) tests: Vec<Test>,
    pub(super) variables: BTreeSet<&'static str>,
}

/// Why an expression is neither true nor false for a release.
pub struct Undecided {
    pub reason: Prose,
    /// Set where a fuller dump could decide it.
    pub gap: Option<Box<Gap>>,
}

impl Expression {
    pub fn parse(source: &str) -> Result<Self, Prose> {
        if source.len() > MOST_BYTES {
            return Err(prose!("an expression may have {} bytes at most", MOST_BYTES));
        }
        let parser = PrattParser::new().max_recursion_depth(MOST_LEVELS).enable_optional_syntax(false);
        let mut tree = parser.parse(source).map_err(|errors| match errors.errors.first() {
            Some(error) => {
                prose!("this is not CEL, at column {}: {}", error.pos.1.max(1) as usize, without_texts(&error.msg))
            }
            None => "this is not CEL".into(),
        })?;
        let mut checker = Checker::default();
        checker.visit(&mut tree)?;
        guards::wrap(&mut tree, Guard::Itself);
        Ok(Self { tree, source: source.into(), tests: checker.tests, variables: checker.variables })
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.variables.contains(variable)
    }
}

/// Refuses names that mean nothing, and puts a guard round each operand.
#[derive(Default)]
struct Checker {
    /// The variables of the enclosing loops.
    bound: Vec<String>,
    variables: BTreeSet<&'static str>,
    tests: Vec<Test>,
    depth: u16,
}

impl Checker {
    fn guarded(&mut self, operand: &mut IdedExpr, guard: Guard) -> Result<(), Prose> {
        self.visit(operand)?;
        if !is_loop_result(operand) {
            guards::wrap(operand, guard);
        }
        Ok(())
    }

    fn visit(&mut self, node: &mut IdedExpr) -> Result<(), Prose> {
        // A macro makes several levels of one.
        if self.depth > 3 * MOST_LEVELS {
            return Err("this expression is nested too deeply".into());
        }
        self.depth += 1;
        match &mut node.expr {
            Expr::Literal(_) => {}
            Expr::Ident(name) => self.variable(name)?,
            Expr::Select(select) => {
                self.visit(&mut select.operand)?;
                self.field(&select.operand, &select.field)?;
            }
            Expr::Call(call) => self.call(call)?,
            Expr::List(list) => {
                for element in &mut list.elements {
                    self.guarded(element, Guard::Copied)?;
                }
            }
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    let EntryExpr::MapEntry(entry) = &mut entry.expr else { return Err(NO_MESSAGES.into()) };
                    self.guarded(&mut entry.key, Guard::Whole)?;
                    self.guarded(&mut entry.value, Guard::Copied)?;
                }
            }
            Expr::Comprehension(turns) => {
                self.guarded(&mut turns.iter_range, Guard::Copied)?;
                self.bound.push(turns.iter_var.clone());
                self.visit(&mut turns.loop_step)?;
                self.bound.pop();
            }
            Expr::Struct(_) | Expr::Unspecified => return Err(NO_MESSAGES.into()),
        }
        self.depth -= 1;
        Ok(())
    }

    fn variable(&mut self, name: &str) -> Result<(), Prose> {
        if name.starts_with('@') || self.bound.iter().any(|bound| bound == name) || TYPES.contains(&name) {
            return Ok(());
        }
        let names = VARIABLES.map(|(name, _)| name);
        let known = names.into_iter().find(|known| *known == name);
        self.variables.insert(known.ok_or_else(|| prose!("unknown name {}; {}", called(name), choices(name, &names)))?);
        Ok(())
    }

    fn field(&self, holder: &IdedExpr, field: &str) -> Result<(), Prose> {
        let Expr::Ident(holder) = &holder.expr else { return Ok(()) };
        match VARIABLES.iter().find(|(name, _)| name == holder && !self.bound.contains(holder)) {
            Some((name, Some([]))) => Err(prose!("{} has no fields", ours(name))),
            Some((name, Some(fields))) if !fields.contains(&field) => {
                Err(prose!("{} has no field {}; {}", ours(name), called(field), choices(field, fields)))
            }
            _ => Ok(()),
        }
    }

    fn call(&mut self, call: &mut CallExpr) -> Result<(), Prose> {
        let name = call.func_name.clone();
        let is_operator = !name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
        if MACROS.contains(&&*name) {
            return Err(prose!("wrong arguments for {}; write has(values.a) or objects.exists(o, ...)", called(name)));
        }
        if !is_operator && !FUNCTIONS.contains(&&*name) {
            return Err(prose!(
                "unknown function {}; {}",
                called(&name),
                choices(&name, &[FUNCTIONS, MACROS].concat())
            ));
        }
        if matches!(&*name, "matches" | "satisfies") {
            self.compile_test(call)?;
        }
        self.compare_as_versions(call);
        let adds_to_result = name == operators::ADD && call.args.first().is_some_and(is_loop_result);
        for (at, operand) in call.target.as_deref_mut().into_iter().chain(&mut call.args).enumerate() {
            match (&*name, at) {
                // These only hand a value on, and whatever takes it has a guard.
                (operators::INDEX, 0) | (operators::CONDITIONAL, 1..) => self.visit(operand)?,
                _ if adds_to_result => self.visit(operand)?,
                (operators::IN, 1) => self.guarded(operand, Guard::Searched)?,
                ("size" | "type" | "dyn", _) => self.guarded(operand, Guard::Itself)?,
                _ => self.guarded(operand, Guard::Whole)?,
            }
        }
        Ok(())
    }

    /// A pattern that was computed could be neither checked now nor bounded in cost.
    fn compile_test(&mut self, call: &mut CallExpr) -> Result<(), Prose> {
        call.args.splice(..0, call.target.take().map(|target| *target));
        let [_, IdedExpr { expr: Expr::Literal(LiteralValue::String(text)), .. }] = &call.args[..] else {
            return Err(ONE_TEXT.into());
        };
        let test = if call.func_name == "matches" {
            let pattern = RegexBuilder::new(text.inner()).size_limit(MOST_PATTERN_BYTES).build();
            Test::Pattern(pattern.map_err(|_| "matches needs a regular expression that is valid and not too large")?)
        } else {
            Test::Range(Range::parse(text.inner()).ok_or("satisfies needs a range such as \">=2.1.0 <2.2.0\"")?)
        };
        self.replace_with(test, call);
        Ok(())
    }

    /// As texts, 2.10.0 would come before 2.9.0, which nobody means.
    fn compare_as_versions(&mut self, call: &mut CallExpr) {
        let (order, or_equal) = match &*call.func_name {
            operators::LESS => (Ordering::Less, false),
            operators::LESS_EQUALS => (Ordering::Less, true),
            operators::GREATER => (Ordering::Greater, false),
            operators::GREATER_EQUALS => (Ordering::Greater, true),
            _ => return,
        };
        let is_named = |node: &IdedExpr, wanted: &str| matches!(&node.expr, Expr::Ident(name) if name == wanted);
        let is_version = |node: &IdedExpr| match &node.expr {
            Expr::Select(select) => is_named(&select.operand, "chart") && select.field != "name",
            _ => is_named(node, "kubernetes"),
        };
        for (at, order) in [(0, order), (1, order.reverse())] {
            if let Some(Expr::Literal(LiteralValue::String(text))) = call.args.get(1 - at).map(|other| &other.expr)
                && let Some(version) =
                    range::version(text.inner()).filter(|_| call.args.get(at).is_some_and(is_version))
            {
                call.args.swap(0, at);
                return self.replace_with(Test::Order { version, order, or_equal }, call);
            }
        }
    }

    /// The call's first argument is what is tested, and its second becomes the test's position.
    fn replace_with(&mut self, test: Test, call: &mut CallExpr) {
        call.args.truncate(1);
        call.args.push(IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Int((self.tests.len() as i64).into())) });
        call.func_name = guards::TEST.into();
        self.tests.push(test);
    }
}

/// The parser's message quotes what it met. A text in an expression may be a password, and no dump is there to tell.
fn without_texts(message: &str) -> Prose {
    let message = message.trim_start_matches("Syntax error: ");
    let Some((words, rest)) = message.split_once(['\'', '"']) else { return said(message) };
    let is_sign =
        |quoted: &&str| matches!(quoted.len(), 1..=2) && !quoted.contains(|c: char| c.is_alphanumeric() || c == '"');
    let sign = rest.split('\'').next().filter(is_sign).map(|sign| prose!(" {}", called(sign)));
    prose!("{}{}", said(words.trim_end_matches([' ', ':'])), sign)
}

const NO_MESSAGES: &str = "a name before { makes a protobuf message, and there are none here";
const ONE_TEXT: &str = "matches and satisfies take one text in quotes, as in chart.name.matches(\"^shop\")";

/// What a loop has gathered so far. The interpreter must see it bare, or it would copy it at each turn.
fn is_loop_result(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Ident(name) if name.starts_with('@'))
}
