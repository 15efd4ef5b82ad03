//! Lends a value to one user at a time, and never waits.

cfg_select! {
    // This one is `Sync`, so what holds it can be a `static`.
    target_has_atomic = "8" => {
        pub(super) use try_lock::TryLock as Lock;
    }
    _ => {
        pub(super) struct Lock<T>(core::cell::RefCell<T>);

        impl<T> Lock<T> {
            pub(super) const fn new(value: T) -> Self {
                Self(core::cell::RefCell::new(value))
            }

            pub(super) fn try_lock(&self) -> Option<core::cell::RefMut<'_, T>> {
                self.0.try_borrow_mut().ok()
            }

            #[cfg(any(feature = "embedded-io", feature = "embedded-storage"))]
            pub(super) fn into_inner(self) -> T {
                self.0.into_inner()
            }
        }
    }
}
