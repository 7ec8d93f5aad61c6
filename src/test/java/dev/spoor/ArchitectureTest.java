package dev.spoor;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  /** Each package may use only those before it. */
  private static final List<String> LAYERS =
      List.of(
          "error",
          "model",
          "io",
          "context",
          "config",
          "jdbc",
          "search",
          "dialect",
          "source",
          "state",
          "sink",
          "pipeline",
          "cutover",
          "cluster",
          "runtime",
          "camel",
          "monitoring",
          "cli");

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.spoor");

  private static String[] toPackagePatterns(List<String> names) {
    return names.stream().map(name -> "dev.spoor." + name + "..").toArray(String[]::new);
  }

  @Test
  void shouldDependOnlyOnLowerLayers() {
    noClasses().should().resideOutsideOfPackages(toPackagePatterns(LAYERS)).check(CLASSES);
    for (int index = 0; index < LAYERS.size() - 1; index++) {
      assertNoDependency(
          LAYERS.subList(index, index + 1), LAYERS.subList(index + 1, LAYERS.size()));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "state sink, source",
    "source, search",
    "pipeline cutover, jdbc search",
    "pipeline cluster runtime monitoring, source.* sink.* state.*",
    "source state sink pipeline cluster runtime camel monitoring cli, dialect",
    "sink.sql state.sql, search sink.search state.search",
    "sink.search state.search search, jdbc sink.sql state.sql"
  })
  void shouldNotKnowOtherImplementations(String packages, String forbiddenPackages) {
    assertNoDependency(List.of(packages.split(" ", -1)), List.of(forbiddenPackages.split(" ", -1)));
  }

  @Test
  void shouldConfineCamelAndDrivers() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.spoor.camel..", "dev.spoor.cli..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.camel..")
        .check(CLASSES);
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.spoor.dialect..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.sqlite..", "org.postgresql..", "org.mariadb..")
        .check(CLASSES);
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.spoor.cli..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("picocli..", "me.tongfei..")
        .check(CLASSES);
  }

  @Test
  void shouldTakeTimeAndThreadsFromContext() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.spoor.context..", "dev.spoor.cli..")
        .should()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "setProperty", String.class, String.class)
        .orShould()
        .callConstructor(Thread.class, Runnable.class, String.class)
        .orShould()
        .dependOnClassesThat(
            JavaClass.Predicates.belongToAnyOf(
                Executors.class, ForkJoinPool.class, LockSupport.class))
        .check(CLASSES);
  }

  @Test
  void shouldHaveNoStaticState() {
    noFields()
        .that()
        .areStatic()
        .should()
        .notBeFinal()
        .orShould()
        .haveRawType(JavaClass.Predicates.assignableTo(Executor.class))
        .orShould()
        .haveRawType(JavaClass.Predicates.assignableTo(ConcurrentMap.class))
        .check(CLASSES);
  }

  private static void assertNoDependency(List<String> packages, List<String> forbiddenPackages) {
    noClasses()
        .that()
        .resideInAnyPackage(toPackagePatterns(packages))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(toPackagePatterns(forbiddenPackages))
        .check(CLASSES);
  }
}
