# Read by llama.cpp's build, to shorten it. Notewright uses nothing from its "common" library.
set(LLAMA_BUILD_COMMON OFF)
# The arithmetic is in ggml, which stays fully optimised.
if(NOT MSVC)
    cmake_language(DEFER CALL target_compile_options llama PRIVATE -O1)
endif()
