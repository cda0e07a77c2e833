# cmake -DFOLDER=core -DOUTPUT=FILE -P HashSources.cmake
# Writes a hash of the C++ files under FOLDER to FILE, as a string literal.
file(GLOB_RECURSE sources "${FOLDER}/*.cc" "${FOLDER}/*.h")
foreach(source IN LISTS sources)
  file(SHA1 "${source}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA1 hash "${hashes}")
file(WRITE "${OUTPUT}" "\"${hash}\"\n")
