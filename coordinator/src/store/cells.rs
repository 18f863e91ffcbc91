use payoff_model::sweep::Cell;

/// A [`Cell`] as the `builds` table holds it.
#[derive(Clone, Copy, sqlx::FromRow)]
pub struct CellColumns {
    target: i32,
    kernel: i32,
    variant: i32,
    point: i32,
}

impl From<CellColumns> for Cell {
    fn from(CellColumns { target, kernel, variant, point }: CellColumns) -> Self {
        Self {
            target: target as usize,
            kernel: kernel as usize,
            variant: variant as usize,
            point: point as usize,
        }
    }
}

/// The cells' targets, kernels, variants and points, as arrays for `unnest`.
pub fn cell_arrays(cells: &[Cell]) -> [Vec<i64>; 4] {
    let column =
        |index: fn(&Cell) -> usize| cells.iter().map(|cell| (index(cell) as u64).cast_signed()).collect();
    [
        column(|cell| cell.target),
        column(|cell| cell.kernel),
        column(|cell| cell.variant),
        column(|cell| cell.point),
    ]
}
