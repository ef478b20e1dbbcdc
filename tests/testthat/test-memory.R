test_that("memory that the system would not give is a classed error", {
  expect_fault(check_room(2^60), "memory")
  expect_null(check_room(2^20))
})

test_that("work past the limit on memory is refused, and the limit can be raised", {
  expect_fault(check_memory(2^29 + 2^10, matrix(0), "Do less."), "limit")
  rlang::local_options(modelparts.spare_bytes = 2^61)
  expect_fault(check_memory(2^60, matrix(0), "Do less."), "memory")
})
