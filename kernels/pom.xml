<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.sparktensor</groupId>
    <artifactId>spark-tensor-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>spark-tensor-kernels</artifactId>
  <name>kernels</name>
  <description>Says what each function means, and turns an expression into source code.</description>

  <!-- Only without the release option can javac be told that sun.misc.Unsafe is meant. -->
  <properties>
    <maven.compiler.release/>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- The newer API brings a file manager of its own, which the option below misses. -->
          <forceLegacyJavacApi>true</forceLegacyJavacApi>
          <!-- Maven needs the release option to make these, and without them recompiles every time. -->
          <createMissingPackageInfoClass>false</createMissingPackageInfoClass>
          <compilerArgs combine.children="append">
            <arg>-Xpkginfo:always</arg>
            <arg>-XDignore.symbol.file</arg>
          </compilerArgs>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
