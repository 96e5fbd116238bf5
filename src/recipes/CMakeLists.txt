starflow_library(recipes PUBLIC starflow_hosts)
file(GLOB recipe_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.toml)
starflow_embed(starflow_recipes recipes/recipe.hpp starflow::built_in_recipes ${recipe_files})
