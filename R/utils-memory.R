# Refuse work that needs more memory than its limit, or than the system would give.
# `bytes`: the most that the work holds at once.
check_memory <- function(bytes, data, advice) {
  spare <- getOption("modelparts.spare_bytes", limits$spare_bytes)
  check_number(spare, 0, Inf, arg = "modelparts.spare_bytes")
  allowed <- spare + 2 * data_bytes(data)
  if (bytes > allowed) {
    fail(
      "limit",
      c(
        "This needs about {counted(ceiling(bytes / 2^20))} MB of memory, but the limit is
         {counted(floor(allowed / 2^20))} MB.",
        i = advice,
        i = "With memory to spare, raise the limit with {.code options(modelparts.spare_bytes = )}."
      )
    )
  }
  check_room(bytes)
}

# Stop unless the system would give some more memory.
check_room <- function(bytes) {
  # What R no longer needs may be all that is lacking.
  if (!is.null(.Call(wrap__check_room, as.double(bytes)))) {
    gc()
    checked(.Call(wrap__check_room, as.double(bytes)))
  }
}
