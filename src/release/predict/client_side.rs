//! The patches that Helm computes itself: strategic merge for built-in kinds, JSON merge for the rest.

use super::stored;
use crate::kube::Shape;
use crate::value::{NULL, Step, Value};

/// With `three_way`, a stated field is set even where the chart has not changed it.
pub fn merge(shape: Shape, base: &Value, new: &Value, live: &Value, three_way: bool) -> Option<Value> {
    match (new, live) {
        _ if live.is_masked() || new.is_masked() || ((!three_way || new == live) && base == new) => {
            Some(live.clone()).filter(|live| !live.is_null())
        }
        (Value::Null, _) => stored::remove(shape, live),
        _ if shape.is_unknown() && live.is_null() => None,
        (Value::Map(_), Value::Map(_)) => merge_map(shape, base, new, live, three_way),
        (Value::Map(_), Value::Null) if !three_way && base.is_map() => {
            merge_map(shape, base, new, &Value::map([]), three_way)
        }
        (Value::List(_), Value::List(_) | Value::Null) if shape.merge_key().is_some() => {
            merge_list(shape, base, new, live, three_way)
        }
        _ => stored::replace(shape, new, live),
    }
}

fn merge_map(shape: Shape, base: &Value, new: &Value, live: &Value, three_way: bool) -> Option<Value> {
    // A stated map or list is replaced below, so it is not worth copying.
    let start = |(name, value): (&str, &Value)| {
        let is_replaced = (value.is_map() || value.is_list()) && new.get(name).is_some();
        (name.into(), if is_replaced { Value::map([]) } else { value.clone() })
    };
    let mut merged = Value::Map(live.entries().map(start).collect());
    for (name, stated) in new.entries() {
        let value = match stated {
            Value::Str(_) if shape.is_free_map() && stated.is_zero() && (three_way || base[name] != *stated) => {
                Some(stated.clone())
            }
            // Two-way, a null that is new to the chart is sent; `merge` would take it for unchanged.
            Value::Null if base.get(name).is_none() => stored::remove(shape.field(name), &live[name]),
            _ => merge(shape.field(name), &base[name], stated, &live[name], three_way),
        };
        stored::put(&mut merged, name, value);
    }
    // A patch that touches a union clears the members that the manifest does not state.
    let clears_others = shape.is_union() && (merged != *live || base != new);
    for (name, value) in live.entries().filter(|(name, _)| new.get(name).is_none()) {
        let defaulted_again = name == "rollingUpdate" && merged["type"].str() == "RollingUpdate";
        if defaulted_again && (base.get(name).is_some() || clears_others) {
            stored::put(&mut merged, name, shape.default_value().map(|whole| whole[name].clone()));
        } else if base.get(name).is_some() || clears_others {
            stored::put(&mut merged, name, stored::remove(shape.field(name), value));
        }
    }
    stored::unless_empty(shape, merged, live)
}

fn merge_list(shape: Shape, base: &Value, new: &Value, live: &Value, three_way: bool) -> Option<Value> {
    let keys = shape.keys();
    let stated = new.items().iter().enumerate().filter_map(|(at, item)| {
        let step = shape.step_to(item, &keys);
        if step.position(new) != Some(at) {
            return None;
        }
        // A patch deletes by key, so dropping one of two twins deletes both. Only what it also changes comes back.
        let compared_with = if three_way { live } else { base };
        let twins = step.positions(new).count();
        if step.positions(base).count() > twins {
            let first = step.positions(compared_with).next().map_or(&NULL, |at| &compared_with.items()[at]);
            let is_unchanged = stored::replace(shape.item(), item, first).as_ref() == Some(first);
            return if is_unchanged { None } else { Some((step, vec![stored::create(shape.item(), item)?])) };
        }
        if live.is_list() && twins > 1 {
            let [old, new, live] =
                [compared_with, new, live].map(|list| Vec::from_iter(step.positions(list).map(|at| &list.items()[at])));
            return Some((step, merge_twins(shape.item(), &old, &new, &live)));
        }
        let [before, now] = [base, live].map(|list| step.follow(list).unwrap_or(&NULL));
        Some((step, vec![merge(shape.item(), before, item, now, three_way)?]))
    });
    let stated: Vec<_> =
        stated.flat_map(|(step, twins)| twins.into_iter().map(move |item| (step.clone(), item))).collect();
    let is_foreign = |item: &Value| [base, new].iter().all(|list| shape.step_to(item, &keys).follow(list).is_none());
    let others: Vec<_> = live.items().iter().cloned().enumerate().filter(|(_, item)| is_foreign(item)).collect();
    let is_live = |(step, item): &(Step, Value)| step.positions(live).any(|at| live.items()[at] == *item);
    let is_untouched = base == new && stated.iter().all(is_live);
    // Repeated keys and the live order survive where no patch is sent for the list.
    let has_twins = || stated.windows(2).any(|pair| pair[0].0 == pair[1].0) || stated.len() != new.items().len();
    if is_untouched && (!three_way || has_twins()) {
        return Some(live.clone());
    }
    stored::unless_empty(shape, stored::interleave(stated, others, live), live)
}

/// Items with one key. The patch pairs them from the last, and the server merges each that differs into the first live one.
fn merge_twins(shape: Shape, old: &[&Value], new: &[&Value], live: &[&Value]) -> Vec<Value> {
    let mut partners = old.iter().rev();
    let mut first = live.first().map(|item| (*item).clone());
    for item in new.iter().rev() {
        let partner = partners.next().copied().unwrap_or(&NULL);
        if stored::replace(shape, item, partner).as_ref() != Some(partner) {
            first = merge(shape, partner, item, first.as_ref().unwrap_or(&NULL), true);
        }
    }
    first.into_iter().chain(live.iter().skip(1).map(|item| (*item).clone())).collect()
}
