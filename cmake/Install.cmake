# What is installed, the CMake package for plugins, and the .deb.
include(CMakePackageConfigHelpers)

add_library(starflow_plugin INTERFACE)
add_library(starflow::plugin ALIAS starflow_plugin)
set_target_properties(starflow_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(starflow_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(starflow_plugin INTERFACE cxx_std_20)
target_link_libraries(starflow_plugin INTERFACE Boost::json)

install(TARGETS starflow RUNTIME DESTINATION bin)
# The program carries the helper. This copy is for editors, type checkers and actors in a sandbox.
install(FILES python/starflow_actor.py DESTINATION share/starflow/python)

function(starflow_install_generated what path)
  set(file ${PROJECT_BINARY_DIR}/generated/${path})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET path PARENT_PATH destination)
  install(CODE "
    file(MAKE_DIRECTORY [[${folder}]])
    execute_process(COMMAND [[$<TARGET_FILE:starflow>]] generate ${what} ${ARGN}
      OUTPUT_FILE [[${file}]] COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${destination})
endfunction()
starflow_install_generated(man share/man/man1/starflow.1.gz "COMMAND gzip -9n")
starflow_install_generated(bash share/bash-completion/completions/starflow)
starflow_install_generated(zsh share/zsh/vendor-completions/_starflow)
starflow_install_generated(fish share/fish/vendor_completions.d/starflow.fish)

# The service names /usr/bin and /etc, so only the package has it.
set(service COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/starflow.service DESTINATION lib/systemd/system ${service})
install(FILES packaging/starflow.sysusers DESTINATION lib/sysusers.d RENAME starflow.conf ${service})
install(FILES packaging/starflow.toml DESTINATION /etc/starflow ${service})

install(DIRECTORY include/starflow DESTINATION include)
install(FILES README.md LICENSE DESTINATION share/doc/starflow OPTIONAL)
install(DIRECTORY docs examples DESTINATION share/doc/starflow USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE PATTERN starflow-data EXCLUDE)

configure_file(cmake/starflow-config.cmake.in package/starflow-config.cmake @ONLY)
write_basic_package_version_file(package/starflow-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS starflow_plugin EXPORT starflow-targets)
install(EXPORT starflow-targets NAMESPACE starflow:: DESTINATION lib/cmake/starflow)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/starflow)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Starflow maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Documents and targets come in, actors derive more documents from them, and the
result is a stored graph with provenance. Runs alone on SQLite, or on
RabbitMQ and CouchDB.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
# Needs dpkg-dev and file.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, libboost-json${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd-standalone-sysusers | systemd-sysusers")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};starflow;ALL;/;${PROJECT_BINARY_DIR};starflow;service;/")
include(CPack)
