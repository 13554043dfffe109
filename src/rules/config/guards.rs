//! Running an expression. The `cel` crate has neither a cost limit nor unknown values, so each operand passes
//! through a function of ours, which charges for its size and refuses one that was not read.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr, IdedExpr};
use cel::common::types::{CelBool, CelBytes, CelInt, CelList, CelMap, CelString};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, FunctionContext};
use regex::Regex;

use super::Expression;
use super::cel_values::{is_unread, unread_error};
use crate::kube::range::{self, Range};
use crate::value::prose::{Prose, called, prose};

/// For one expression and one release. A unit is a value, or `BYTES_PER_UNIT` of text.
const BUDGET: usize = 2_000_000;
const BYTES_PER_UNIT: usize = 16;

/// No expression can spell a name that starts with `@`.
pub const TEST: &str = "@test";

/// How much of an operand is used.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    /// Only its type or its length.
    Itself,
    /// All is copied, and parts of it may be used later.
    Copied,
    /// A map's keys, or all of a list.
    Searched,
    Whole,
}

const GUARDS: [(Guard, &str); 4] =
    [(Guard::Itself, "@itself"), (Guard::Copied, "@copied"), (Guard::Searched, "@searched"), (Guard::Whole, "@whole")];

#[derive(Clone)]
pub enum Test {
    Pattern(Regex),
    Range(Range),
    Order { version: semver::Version, order: std::cmp::Ordering, or_equal: bool },
}

/// Why an expression gave no answer.
pub enum Stop {
    Unread,
    Other(Prose),
}

pub fn wrap(operand: &mut IdedExpr, guard: Guard) {
    let func_name = GUARDS[guard as usize].1.into();
    let inner = std::mem::take(operand);
    *operand = IdedExpr { id: inner.id, expr: Expr::Call(CallExpr { func_name, target: None, args: vec![inner] }) };
}

type Outcome<'c, 'v> = Result<CowVal<'c, 'v>, ExecutionError>;
type Function = Box<dyn for<'c, 'v> Fn(&mut FunctionContext<'c, 'v>) -> Outcome<'c, 'v> + Send + Sync>;

#[derive(Default)]
struct Spent(AtomicUsize);

impl Spent {
    fn charge(&self, units: usize) -> Result<(), ExecutionError> {
        self.0.fetch_add(units.min(BUDGET + 1), Ordering::Relaxed);
        if self.is_over() { Err(ExecutionError::function_error("cost", "")) } else { Ok(()) }
    }

    fn is_over(&self) -> bool {
        self.0.load(Ordering::Relaxed) > BUDGET
    }

    /// Charges for all of a value, and says whether any of it is unread.
    fn weigh(&self, value: &dyn Val) -> Result<bool, ExecutionError> {
        let text = value.downcast_ref::<CelString>().map(|text| text.inner().len());
        let bytes = text.or(value.downcast_ref::<CelBytes>().map(|bytes| bytes.inner().len()));
        self.charge(1 + bytes.unwrap_or(0) / BYTES_PER_UNIT)?;
        let items = value.downcast_ref::<CelList>().into_iter().flat_map(CelList::inner).map(|item| &**item);
        let entries = value.downcast_ref::<CelMap>().into_iter().flat_map(CelMap::inner);
        let mut has_unread = is_unread(value);
        for inner in items.chain(entries.flat_map(|(key, value)| [key.inner(), &**value])) {
            has_unread |= self.weigh(inner)?;
        }
        Ok(has_unread)
    }

    fn pass<'c, 'v>(&self, guard: Guard, call: &mut FunctionContext<'c, 'v>) -> Outcome<'c, 'v> {
        let value = call.args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
        let is_map = value.downcast_ref::<CelMap>().is_some();
        let is_text = value.downcast_ref::<CelString>().is_some();
        let uses_unread = match guard {
            Guard::Itself if !is_text => self.charge(1).map(|()| false)?,
            Guard::Searched if is_map => self.charge(1).map(|()| false)?,
            Guard::Copied => self.weigh(value.as_ref()).map(|_| false)?,
            _ => self.weigh(value.as_ref())?,
        };
        if uses_unread || is_unread(value.as_ref()) { Err(unread_error()) } else { Ok(value) }
    }

    fn test<'c, 'v>(&self, tests: &[Test], call: &FunctionContext<'c, 'v>) -> Outcome<'c, 'v> {
        let wrong = || ExecutionError::function_error(TEST, "");
        let [text, position] = &call.args[..] else { return Err(wrong()) };
        let text = text.downcast_ref::<CelString>().ok_or_else(wrong)?.inner();
        let test = position.downcast_ref::<CelInt>().and_then(|at| tests.get(usize::try_from(*at.inner()).ok()?));
        let passes = match test.ok_or_else(wrong)? {
            Test::Pattern(pattern) => {
                self.charge(text.len().saturating_mul(pattern.as_str().len().max(BYTES_PER_UNIT)) / BYTES_PER_UNIT)?;
                pattern.is_match(text)
            }
            Test::Range(range) => range.includes(&range::version(text).ok_or_else(wrong)?),
            Test::Order { version, order, or_equal } => {
                let found = range::version(text).ok_or_else(wrong)?.cmp(version);
                found == *order || (*or_equal && found.is_eq())
            }
        };
        Ok(CowVal::owned(CelBool::from(passes)))
    }
}

/// The variables that expressions see.
pub struct Scope(Context<'static, 'static>);

impl Scope {
    pub fn new() -> Self {
        static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));
        Self(Context::with_env(STANDARD.clone()))
    }

    pub fn set(&mut self, name: &str, value: Box<dyn Val>) {
        self.0.add_variable_as_val(name, value);
    }

    pub fn run(&mut self, expression: &Expression) -> Result<bool, Stop> {
        let spent = Arc::new(Spent::default());
        for (guard, name) in GUARDS {
            let spent = spent.clone();
            self.define(name, Box::new(move |call| spent.pass(guard, call)))?;
        }
        let (tests, own) = (expression.tests.clone(), spent.clone());
        self.define(TEST, Box::new(move |call| own.test(&tests, call)))?;
        // The interpreter's messages quote values, so none of them is passed on.
        let reason = match cel::Value::resolve_val(&expression.tree, &self.0) {
            Ok(value) => match value.downcast_ref::<CelBool>() {
                Some(answer) => return Ok(*answer.inner()),
                None => "its result is not true or false".into(),
            },
            Err(_) if spent.is_over() => "it costs too much to run; use fewer loops inside loops".into(),
            Err(error) if error == unread_error() => return Err(Stop::Unread),
            Err(ExecutionError::NoSuchKey(key)) if expression.source.contains(&*key) => {
                prose!("there is no key {}", called(&*key))
            }
            Err(ExecutionError::NoSuchKey(_) | ExecutionError::IndexOutOfBounds(_)) => {
                "a key or an item is missing".into()
            }
            Err(_) => "a value does not fit its use, such as a text where a number is needed".into(),
        };
        Err(Stop::Other(reason))
    }

    fn define(&mut self, name: &str, function: Function) -> Result<(), Stop> {
        self.0.add_function(name, function).map_err(|_| Stop::Other("the interpreter could not start".into()))
    }
}
