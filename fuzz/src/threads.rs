/// Handing each small input to a pool would cost far more than parsing it.
pub fn use_one() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}
