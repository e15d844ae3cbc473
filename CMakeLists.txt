cmake_minimum_required(VERSION 3.16)
project(hat_tracker_ros)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(vision_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Target.msg msg/Track.msg msg/TrackArray.msg msg/TrackEvent.msg srv/Follow.srv
  DEPENDENCIES geometry_msgs std_msgs vision_msgs)

# rosidl has created the Python package, so ament_python_install_package cannot: the sources go
# in beside the messages.
ament_get_python_install_dir(python_install_dir)
install(DIRECTORY src/${PROJECT_NAME}/ DESTINATION ${python_install_dir}/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE)
install(DIRECTORY launch config examples DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# ros2 launch knows no virtual environment, so the executables name their interpreter. Finding the
# one that scripts/install made keeps a later plain `colcon build` working.
set(HAT_TRACKER_PYTHON "" CACHE FILEPATH "The Python that has the node's dependencies")
set(python "${HAT_TRACKER_PYTHON}")
if(NOT python AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/.venv-robot/bin/python")
  set(python "${CMAKE_CURRENT_SOURCE_DIR}/.venv-robot/bin/python")
elseif(NOT python)
  set(python "${Python3_EXECUTABLE}")
endif()

function(install_module_as_program module name destination)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/programs/${name}")
  # The template is executable because --symlink-install links to this copy, mode and all.
  configure_file(scripts/support/program.sh.in "${program}" @ONLY)
  install(PROGRAMS "${program}" DESTINATION ${destination})
endfunction()
install_module_as_program(hat_tracker_ros.node hat_tracker lib/${PROJECT_NAME})
install_module_as_program(hat_tracker_ros.cli hat-tracker bin)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
