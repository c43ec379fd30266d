//! Growing a list without aborting the host when memory runs out.

use crate::Result;

#[inline]
pub fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}

pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let (items, mut list) = (items.into_iter(), Vec::new());
    list.try_reserve(items.size_hint().0)?;
    for item in items {
        push(&mut list, item)?;
    }
    Ok(list)
}

/// Makes the list `count` copies of a value.
pub fn fill<T: Clone>(list: &mut Vec<T>, count: usize, value: T) -> Result<()> {
    list.clear();
    list.try_reserve_exact(count)?;
    list.resize(count, value);
    Ok(())
}

/// Asks for the memory that some code is about to take without asking.
#[cfg(feature = "images")]
pub fn check_room(bytes: usize) -> Result<()> {
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(bytes)?;
    std::hint::black_box(&room);
    Ok(())
}
