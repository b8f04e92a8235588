<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.sparktensor</groupId>
  <artifactId>spark-tensor-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <name>spark-tensor</name>
  <description>Tensor columns for Apache Spark, computed on the GPU.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>kernels</module>
    <module>gpu-core</module>
    <module>spark-ext</module>
    <module>examples</module>
    <module>.ci/smoke</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <spark.version>4.1.2</spark.version>
    <spark.minor>4.1</spark.minor>
    <spark.major>4</spark.major>
    <spark.range>from-4.1</spark.range>
    <scala.version>2.13</scala.version>
    <!-- A build for another Spark adds this to the jar's version. Maven allows no better name there. -->
    <changelist/>
    <spark.target>target</spark.target>
    <!-- Arrow and Janino come with Spark; these are the versions that 4.1 ships. One build of
         gpu-core serves every Spark, so it may use only what Arrow 12 to 19 have. -->
    <arrow.version>18.3.0</arrow.version>
    <janino.version>3.1.9</janino.version>
    <onnxruntime.version>1.29.0</onnxruntime.version>
    <!-- Most test code runs too briefly to repay the optimising compiler. -->
    <test.jit>-XX:TieredStopAtLevel=1</test.jit>
    <!-- Tests that need OpenCL or the corpus skip without them, unless these are true. -->
    <require.opencl>false</require.opencl>
    <require.oclgrind>false</require.oclgrind>
    <require.turbojpeg>false</require.turbojpeg>
    <require.corpus>false</require.corpus>
    <corpus>${maven.multiModuleProjectDirectory}/../shared/corpus</corpus>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.4</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.apache.spark</groupId>
        <artifactId>spark-sql_${scala.version}</artifactId>
        <version>${spark.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <forkCount>2</forkCount>
            <!-- The longest classes start early, so that both JVMs end together. -->
            <runOrder>reversealphabetical</runOrder>
            <argLine>-Xmx3g -XX:+UseParallelGC ${test.jit} -XX:ReservedCodeCacheSize=256m "@${maven.multiModuleProjectDirectory}/conf/jvm.options"</argLine>
            <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
            <systemPropertyVariables>
              <require.opencl>${require.opencl}</require.opencl>
              <require.oclgrind>${require.oclgrind}</require.oclgrind>
              <require.turbojpeg>${require.turbojpeg}</require.turbojpeg>
              <require.corpus>${require.corpus}</require.corpus>
              <corpus>${corpus}</corpus>
              <project.root>${maven.multiModuleProjectDirectory}</project.root>
            </systemPropertyVariables>
            <environmentVariables>
              <SPARK_LOCAL_IP>127.0.0.1</SPARK_LOCAL_IP>
              <LC_ALL>C.UTF-8</LC_ALL>
            </environmentVariables>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <java>
            <includes>
              <include>src/**/*.java</include>
            </includes>
            <googleJavaFormat>
              <version>1.28.0</version>
            </googleJavaFormat>
            <removeUnusedImports/>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- mvn -Pspark-3.5 -pl spark-ext -am package -Dmaven.test.skip: the jar for another Spark.
         Of these builds only spark-ext is published, since the other modules do not differ.
         Each is against a first release, because later ones add methods that clusters may lack. -->
    <profile>
      <id>spark-3.5</id>
      <properties>
        <spark.version>3.5.0</spark.version>
        <spark.minor>3.5</spark.minor>
        <spark.range>to-4.0</spark.range>
        <spark.major>3</spark.major>
        <scala.version>2.12</scala.version>
        <changelist>-spark3.5</changelist>
        <spark.target>target/spark-3.5</spark.target>
        <maven.deploy.skip>true</maven.deploy.skip>
      </properties>
    </profile>
    <profile>
      <id>spark-4.0</id>
      <properties>
        <spark.version>4.0.0</spark.version>
        <spark.minor>4.0</spark.minor>
        <spark.range>to-4.0</spark.range>
        <changelist>-spark4.0</changelist>
        <spark.target>target/spark-4.0</spark.target>
        <maven.deploy.skip>true</maven.deploy.skip>
      </properties>
    </profile>
    <profile>
      <id>spark-4.2</id>
      <properties>
        <spark.version>4.2.0</spark.version>
        <spark.minor>4.2</spark.minor>
        <changelist>-spark4.2</changelist>
        <spark.target>target/spark-4.2</spark.target>
        <maven.deploy.skip>true</maven.deploy.skip>
      </properties>
    </profile>
    <!-- Leaves out the tests tagged slow, unless -Dtest names some or -P-quick turns this off. -->
    <profile>
      <id>quick</id>
      <activation>
        <property>
          <name>!test</name>
        </property>
      </activation>
      <properties>
        <excludedGroups>slow</excludedGroups>
      </properties>
    </profile>
    <!-- Has the optimising compiler take each generated kernel within its first few rounds. -->
    <profile>
      <id>optimising-jit</id>
      <properties>
        <test.jit>-XX:TieredStopAtLevel=4 -XX:CompileCommand=quiet -XX:CompileCommand=CompileThresholdScaling,Generated*::*,0.001 -XX:CompileCommand=BackgroundCompilation,Generated*::*,false</test.jit>
      </properties>
    </profile>
    <!-- mvn -Plint verify: the formatter's check and Error Prone on all code, NullAway on the source. -->
    <profile>
      <id>lint</id>
      <properties>
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
        <errorprone>-Xplugin:ErrorProne -XepOpt:NullAway:AnnotatedPackages=io.sparktensor</errorprone>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <compilerArgs>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.13.2</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:ERROR</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
