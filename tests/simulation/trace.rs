//! The story of one seed, printed only when it is replayed.

use std::cell::Cell;

thread_local! {
    pub static ENABLED: Cell<bool> = const { Cell::new(false) };
}

macro_rules! trace {
    ($now:expr, $($words:tt)*) => {
        if crate::trace::ENABLED.get() {
            println!("{:9.3} {}", $now as f64 / 1000.0, format_args!($($words)*));
        }
    };
}
