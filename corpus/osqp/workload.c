// A square sheet is held at its edges and sags under a load, but cannot sink into the ground. Its
// heights x minimize x'Px / 2 + q'x, where P is the grid's Laplacian, subject to ground <= x.
#include "workload.h"

#include "osqp.h"

enum { SIDE = 64, POINTS = SIDE * SIDE };

static csc *empty_matrix(size_t most_entries) {
  return csc_matrix(POINTS, POINTS, (c_int)most_entries, NEW(c_float, most_entries),
                    NEW(c_int, most_entries), NEW(c_int, POINTS + 1));
}

// Entries must come by column, and every column must have one.
static void append(csc *matrix, c_int row, c_int column, c_float value) {
  const c_int at = matrix->p[column + 1] ? matrix->p[column + 1] : matrix->p[column];
  matrix->i[at] = row, matrix->x[at] = value, matrix->p[column + 1] = at + 1;
}

int main(void) {
  const int16_t *ground = make_clouds(SIDE, 55);
  OSQPData data = {.n = POINTS,
                   .m = POINTS,
                   .P = empty_matrix(3 * (size_t)POINTS),
                   .A = empty_matrix(POINTS),
                   .q = NEW(c_float, POINTS),
                   .l = NEW(c_float, POINTS),
                   .u = NEW(c_float, POINTS)};
  for (c_int point = 0; point < POINTS; point++) {
    if (point >= SIDE)
      append(data.P, point - SIDE, point, -1);
    if (point % SIDE > 0)
      append(data.P, point - 1, point, -1);
    append(data.P, point, point, 4);
    append(data.A, point, point, 1);
    data.l[point] = ground[point] / 256.0 - 10, data.u[point] = OSQP_INFTY;
  }

  OSQPSettings settings;
  OSQPWorkspace *solver;
  osqp_set_default_settings(&settings);
  settings.eps_abs = settings.eps_rel = 1e-6, settings.polish = 1;
  REQUIRE(osqp_setup(&solver, &data, &settings) == 0);
  for (int load = 1; load <= 8; load++) {
    for (c_int point = 0; point < POINTS; point++)
      data.q[point] = load / 128.0;
    REQUIRE(osqp_update_lin_cost(solver, data.q) == 0 && osqp_solve(solver) == 0);
    REQUIRE(solver->info->status_val == OSQP_SOLVED);
    double depth = 0;
    for (c_int point = 0; point < POINTS; point++)
      depth -= solver->solution->x[point] / POINTS;
    printf("load %d: energy %.3f, mean depth %.4f\n", load, solver->info->obj_val, depth);
  }
}
