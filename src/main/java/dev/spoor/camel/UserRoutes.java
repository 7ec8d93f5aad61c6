package dev.spoor.camel;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;

/** The route files that are loaded into a Camel context. It replaces only those that change. */
final class UserRoutes {
  /** Definitions that the routes of other files may use. */
  private static final Pattern SHARED_DEFINITION =
      Pattern.compile("\\b(beans|routeConfiguration|restConfiguration|dataFormats)[\"']?\\s*+:");

  /** The files of one moment, with the properties that their placeholders refer to. */
  record Snapshot(ConfigDirectory directory, Map<String, FileVersion> files) {}

  private record Definitions(
      List<RouteDefinition> routes, List<RouteTemplateDefinition> templates) {}

  private final ModelCamelContext context;
  private final Map<String, Definitions> definitionsByFile = new HashMap<>();
  private volatile Snapshot current;

  /** Loads the route files of {@code directory}. */
  UserRoutes(ModelCamelContext context, ConfigDirectory directory) {
    this.context = context;
    this.current = new Snapshot(directory, directory.readRouteFiles());
    current.files().forEach(this::loadFile);
  }

  Snapshot getSnapshot() {
    return current;
  }

  String computeStepsVersion(JobConfig job) {
    Snapshot snapshot = current;
    return snapshot.directory().computeStepsVersion(job, snapshot.files());
  }

  /**
   * Replaces the files that differ in {@code next}. Running routes from templates are not affected.
   *
   * @param requiredUris endpoints that must keep the route that starts at them
   * @return tests whether the instances of the template with a given id are now outdated
   * @throws ConfigurationException after it has restored the previous routes
   */
  Predicate<String> replaceFiles(Snapshot next, Set<String> requiredUris) {
    Snapshot previous = current;
    Set<String> names = listNames(previous, next);
    names.removeIf(name -> Objects.equals(previous.files().get(name), next.files().get(name)));
    String changedText = joinTexts(names, previous, next);
    if (SHARED_DEFINITION.matcher(changedText).find()
        || (changedText.contains("routeTemplate")
            && joinTexts(next.files().keySet(), next).contains("templatedRoute"))) {
      names.addAll(listNames(previous, next));
    }
    Set<String> templateIds = listTemplateIds(names);
    Set<String> expectedUris = new TreeSet<>(RouteInvoker.listDirectUris(context));
    expectedUris.retainAll(requiredUris.stream().map(RouteInvoker::normalizeUri).toList());
    try {
      applyFiles(names, next);
      checkRoutesRemain(expectedUris);
    } catch (RuntimeException e) {
      names.addAll(listOverriddenFiles(names));
      applyFiles(names, previous);
      throw e;
    }
    current = next;
    templateIds.addAll(listTemplateIds(names));
    return changedText.contains("routeConfiguration") ? id -> true : templateIds::contains;
  }

  private static Set<String> listNames(Snapshot first, Snapshot second) {
    Set<String> names = new HashSet<>(first.files().keySet());
    names.addAll(second.files().keySet());
    return names;
  }

  private static String joinTexts(Set<String> names, Snapshot... snapshots) {
    return Stream.of(snapshots)
        .flatMap(snapshot -> names.stream().map(snapshot.files()::get))
        .filter(Objects::nonNull)
        .map(FileVersion::text)
        .collect(Collectors.joining("\n"));
  }

  private Set<String> listTemplateIds(Set<String> names) {
    return names.stream()
        .map(definitionsByFile::get)
        .filter(Objects::nonNull)
        .flatMap(definitions -> definitions.templates().stream())
        .map(RouteTemplateDefinition::getId)
        .collect(Collectors.toCollection(HashSet::new));
  }

  private void checkRoutesRemain(Set<String> expectedUris) {
    RouteInvoker.listDirectUris(context).forEach(expectedUris::remove);
    if (!expectedUris.isEmpty()) {
      throw new ConfigurationException(
          "no route in routes/ starts at " + expectedUris.iterator().next() + ", which a job uses",
          "Add that route again, or edit the job.");
    }
  }

  /**
   * Lists the other files that have lost a route, which Camel replaces by a later one with its id.
   */
  private List<String> listOverriddenFiles(Set<String> names) {
    return definitionsByFile.entrySet().stream()
        .filter(file -> !names.contains(file.getKey()))
        .filter(file -> !context.getRouteDefinitions().containsAll(file.getValue().routes()))
        .map(Map.Entry::getKey)
        .toList();
  }

  private void applyFiles(Set<String> names, Snapshot snapshot) {
    names.forEach(this::unloadFile);
    if (definitionsByFile.isEmpty()) {
      context.getRouteConfigurationDefinitions().clear();
    }
    // A file may now define the id of a built-in template, which is loaded again on demand.
    Set<String> userTemplateIds = listTemplateIds(definitionsByFile.keySet());
    CamelRuntime.TEMPLATE_IDS.stream()
        .filter(id -> !userTemplateIds.contains(id))
        .forEach(
            id ->
                context
                    .getRouteTemplateDefinitions()
                    .removeIf(template -> id.equals(template.getId())));
    context
        .getPropertiesComponent()
        .setInitialProperties(snapshot.directory().getCamelProperties());
    List<String> alreadyOverridden = listOverriddenFiles(names);
    snapshot
        .files()
        .forEach(
            (name, version) -> {
              if (names.contains(name)) {
                loadFile(name, version);
              }
            });
    for (String name : listOverriddenFiles(names)) {
      if (!alreadyOverridden.contains(name)) {
        throw new ConfigurationException(
            "an edited route has the id of a route in " + name, "Give each route its own id.");
      }
    }
  }

  private void loadFile(String name, FileVersion version) {
    Definitions before = copyDefinitions();
    try {
      new RouteLoader(context).loadUserFile(name, version.requireText());
    } finally {
      // A route that failed to start has left its definition.
      Definitions added = copyDefinitions();
      added.routes().removeAll(before.routes());
      added.templates().removeAll(before.templates());
      definitionsByFile.put(name, added);
    }
  }

  private Definitions copyDefinitions() {
    return new Definitions(
        new ArrayList<>(context.getRouteDefinitions()),
        new ArrayList<>(context.getRouteTemplateDefinitions()));
  }

  /** Stops the file's routes gracefully. */
  private void unloadFile(String name) {
    Definitions definitions = definitionsByFile.remove(name);
    if (definitions == null) {
      return;
    }
    try {
      definitions.routes().retainAll(context.getRouteDefinitions());
      context.removeRouteDefinitions(definitions.routes());
      context.removeRouteTemplateDefinitions(definitions.templates());
    } catch (Exception e) {
      throw RuntimeCamelException.wrapRuntimeException(e);
    }
  }
}
