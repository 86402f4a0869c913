package dev.tandem.integration;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.tandem.features.annotation.Internal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Enforces the module table of docs/contributing.md. A module is a package below dev.tandem. */
class ArchitectureTest {
  private static final String ROOT_PACKAGE = "dev.tandem.";
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("dev.tandem");

  private static final String PLATFORM = "features formats storage kafka";
  private static final String LAYERS = PLATFORM + " batch speed serving";
  private static final String ALL_BELOW_RUNTIME = LAYERS + " broker alerting freshness mqtt parity";

  /** The modules that each module may use, separated by spaces. */
  private static final Map<String, String> ALLOWED_DEPENDENCIES =
      Map.ofEntries(
          Map.entry("features", ""),
          Map.entry("formats", "features"),
          Map.entry("storage", "features formats"),
          Map.entry("kafka", "features formats storage"),
          Map.entry("broker", "features storage"),
          Map.entry("batch", PLATFORM),
          Map.entry("speed", PLATFORM),
          Map.entry("serving", PLATFORM),
          Map.entry("alerting", PLATFORM + " serving"),
          Map.entry("freshness", PLATFORM + " batch"),
          Map.entry("mqtt", PLATFORM),
          Map.entry("parity", LAYERS + " broker alerting"),
          Map.entry("runtime", ALL_BELOW_RUNTIME),
          // The CLI prints result types of the modules below; another test limits it to those.
          Map.entry("cli", "runtime features formats storage batch serving freshness parity"));

  /** Packages that Spark, Delta and Kafka's clients do not declare as public API. */
  private static final Pattern LIBRARY_INTERNALS =
      Pattern.compile(
          "org\\.apache\\.spark\\.(sql\\.(catalyst|execution|internal|delta)|unsafe)\\..*"
              + "|(io\\.delta|org\\.apache\\.kafka)\\..*\\.internals?\\..*");

  @Test
  void modulesUseOnlyTheModulesThatTheTableAllows() {
    assertThat(CLASSES.stream().map(ArchitectureTest::getModule).distinct())
        .containsExactlyInAnyOrderElementsOf(ALLOWED_DEPENDENCIES.keySet());
    assertThat(
            findCrossModuleDependencies()
                .filter(dependency ->
                    !List.of(
                            ALLOWED_DEPENDENCIES
                                .get(getModule(dependency.getOriginClass()))
                                .split(" ", -1))
                        .contains(getModule(dependency.getTargetClass()))))
        .isEmpty();
  }

  @Test
  void noModuleUsesAnotherModulesInternalTypes() {
    assertThat(
            findCrossModuleDependencies()
                .filter(dependency -> {
                  JavaClass target = getTopLevelClass(dependency.getTargetClass());
                  return target.getName().contains(".internal.")
                      || target.isAnnotatedWith(Internal.class);
                }))
        .isEmpty();
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching(ROOT_PACKAGE + "(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @ParameterizedTest
  @CsvSource({
    "features, org.apache io.delta io.vertx org.rocksdb java.nio.file java.nio.channels java.net",
    "batch, org.apache.kafka.streams io.vertx",
    "speed, org.apache.spark io.vertx",
    "serving, org.apache.spark org.apache.kafka.streams",
    "cli, org.apache.spark org.apache.kafka org.apache.hadoop io.delta io.vertx org.rocksdb"
  })
  void aModuleUsesNoLibraryOutsideItsJob(String module, String forbiddenPackages) {
    noClasses()
        .that()
        .resideInAPackage(ROOT_PACKAGE + module + "..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            Arrays.stream(forbiddenPackages.split(" ", -1))
                .map(name -> name + "..")
                .toArray(String[]::new))
        .check(CLASSES);
  }

  @Test
  void theCliRunsOperationsOnlyThroughTheRuntime() {
    noClasses()
        .that()
        .resideInAPackage(ROOT_PACKAGE + "cli..")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            ".*\\.(SparkRuntime|BatchRun|FileImporter|TrainingSetJob|LakeSnapshot|ServingLayer|ServingService|HttpApi|ProcessLock)")
        .check(CLASSES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"batch", "speed", "serving"})
  void noLayerDependsOnAWindowOrAnAggregate(String layer) {
    noClasses()
        .that()
        .resideInAPackage(ROOT_PACKAGE + layer + "..")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "dev\\.tandem\\.features\\.(window\\.Window|aggregate\\.(Aggregate|Accumulator|AccumulatorFactory|AggregateCall))(\\$.*)?")
        .check(CLASSES);
  }

  @Test
  void onlyTheListedFilesUseLibraryInternals() {
    assertThat(
            findDependencies()
                .filter(dependency ->
                    LIBRARY_INTERNALS.matcher(dependency.getTargetClass().getName()).matches())
                .map(dependency -> getTopLevelClass(dependency.getOriginClass()).getSimpleName())
                .distinct())
        .containsExactlyInAnyOrder("SparkInternals", "PreCommitHookStore");
  }

  private static Stream<Dependency> findDependencies() {
    return CLASSES.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream());
  }

  private static Stream<Dependency> findCrossModuleDependencies() {
    return findDependencies()
        .filter(dependency -> dependency.getTargetClass().getPackageName().startsWith(ROOT_PACKAGE))
        .filter(dependency ->
            !getModule(dependency.getTargetClass()).equals(getModule(dependency.getOriginClass())));
  }

  private static String getModule(JavaClass type) {
    return type.getPackageName().substring(ROOT_PACKAGE.length()).split("\\.", -1)[0];
  }

  private static JavaClass getTopLevelClass(JavaClass type) {
    return type.getBaseComponentType()
        .getEnclosingClass()
        .map(ArchitectureTest::getTopLevelClass)
        .orElse(type.getBaseComponentType());
  }
}
