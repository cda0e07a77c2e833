# L-BFGS-B prints some remarks whatever its verbosity. This makes a private copy of its code whose
# Fortran output goes to the empty functions in lbfgs.cc, so other Fortran in the process still
# prints. Sets LBFGSB_OBJECT, which needs LAPACK, BLAS and libgfortran.
find_library(LBFGSB_ARCHIVE liblbfgsb.a REQUIRED)
set(LBFGSB_OBJECT "${CMAKE_CURRENT_BINARY_DIR}/lbfgsb.o")
block()
  set(renames st_write st_write_done transfer_array_write transfer_character_write
    transfer_integer_write transfer_real_write)
  list(TRANSFORM renames REPLACE "(.+)" "--redefine-sym=_gfortran_\\1=hooke_lbfgsb_\\1")
  add_custom_command(
    OUTPUT "${LBFGSB_OBJECT}"
    COMMAND "${CMAKE_LINKER}" --relocatable --undefined=setulb_ "${LBFGSB_ARCHIVE}" -o "${LBFGSB_OBJECT}"
    COMMAND "${CMAKE_OBJCOPY}" ${renames} --redefine-sym=setulb_=hooke_lbfgsb_setulb
            --keep-global-symbol=hooke_lbfgsb_setulb "${LBFGSB_OBJECT}"
    DEPENDS "${LBFGSB_ARCHIVE}"
    VERBATIM)
endblock()
