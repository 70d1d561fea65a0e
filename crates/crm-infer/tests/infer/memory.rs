//! Memory is the data plus the components.

use crm_infer::mixture::GaussianMixture;

use crate::blobs::blobs;

#[test]
fn a_fit_holds_no_rows_by_components_matrix() {
    let (rows, clusters) = (40_000, 40);
    let data = blobs(rows, 2, clusters);
    // The counter sees only its own thread.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let fit = || {
        assert_eq!(
            GaussianMixture::default()
                .fit(&data)
                .unwrap()
                .clusters()
                .len(),
            clusters
        )
    };
    let peak = pool.install(|| allocation_counter::measure(fit)).bytes_max as usize;
    assert!(
        peak > 16 * rows && peak < 64 * rows,
        "{} bytes a row, and the matrix would take 320",
        peak / rows
    );
}
