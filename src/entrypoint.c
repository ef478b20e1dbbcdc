/* R looks for this name in the shared object; the routines themselves are in Rust. */
void R_init_modelparts_extendr(void *dll);
void register_extendr_panic_hook(void);

void R_init_modelparts(void *dll) {
  register_extendr_panic_hook();
  R_init_modelparts_extendr(dll);
}
