# The examples, against an installed fedmeme:
#
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=~/.local && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(fedmeme_examples LANGUAGES C)

# fedmeme's own build includes this file too, and has the targets already.
if(PROJECT_IS_TOP_LEVEL)
  find_package(fedmeme 0.1 REQUIRED)
endif()

add_executable(train_and_predict train_and_predict.c)
target_link_libraries(train_and_predict PRIVATE fedmeme::fedmeme)

add_library(feddyn MODULE feddyn.c)
target_link_libraries(feddyn PRIVATE fedmeme::plugin)
set_target_properties(feddyn PROPERTIES PREFIX "")
