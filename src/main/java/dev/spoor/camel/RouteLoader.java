package dev.spoor.camel;

import dev.spoor.config.YamlLimits;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Secrets;
import dev.spoor.pipeline.ErrorFormatter;
import java.util.Optional;
import org.apache.camel.Route;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.spi.Resource;
import org.apache.camel.spi.RoutesLoader;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;

/** Loads YAML into a Camel context, and reports errors with their file and line. */
record RouteLoader(ModelCamelContext context) {
  void loadUserFile(String name, String yaml) {
    YamlLimits.validate(name, yaml);
    loadYaml(name, yaml);
  }

  /** Loads the built-in template {@code id}, unless a user's file has defined that id. */
  RouteTemplateDefinition loadTemplate(String id) {
    if (context.getRouteTemplateDefinition(id) == null) {
      loadYaml("the built-in " + id + ".yaml", CamelRuntime.readBuiltInFile(id + ".yaml"));
    }
    return context.getRouteTemplateDefinition(id);
  }

  void startDirectRoutes() {
    for (Route route : context.getRoutes()) {
      try {
        if (route.getEndpoint().getEndpointUri().startsWith("direct:")) {
          context.getRouteController().startRoute(route.getId());
        }
      } catch (Exception e) {
        throw new ConfigurationException(
            "the route " + route.getId() + " does not start: " + ErrorFormatter.formatRootCause(e),
            "Fix it in routes/.",
            e);
      }
    }
  }

  private void loadYaml(String name, String yaml) {
    try {
      Resource resource =
          ResourceHelper.fromString(name.replaceAll("[^\\w/-]", "_") + ".yaml", yaml);
      RoutesLoader loader = PluginHelper.getRoutesLoader(context);
      loader.preParseRoute(resource, false);
      loader.loadRoutes(resource);
    } catch (Exception e) {
      Optional<MarkedYamlEngineException> yamlError =
          ErrorFormatter.findCause(e, MarkedYamlEngineException.class);
      String line =
          yamlError
              .flatMap(MarkedYamlEngineException::getProblemMark)
              .map(mark -> ":" + (mark.getLine() + 1))
              .orElse("");
      String reason =
          yamlError
              .filter(error -> error.getCause() == null)
              .map(error -> Secrets.redactUrls(error.getProblem()))
              .orElseGet(() -> ErrorFormatter.formatRootCause(e));
      throw new ConfigurationException(
          name + line + ": " + reason, "Fix the route; it is in Camel's YAML DSL.", e);
    }
  }
}
