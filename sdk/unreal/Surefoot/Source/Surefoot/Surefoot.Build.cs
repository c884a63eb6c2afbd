// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

using System.IO;
using UnrealBuildTool;

public class Surefoot : ModuleRules
{
	public Surefoot(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		bUseUnity = false; // so that the system's headers reach only SurefootModule.cpp
		PublicDependencyModuleNames.AddRange(new[] { "Core", "CoreUObject", "Engine" });
		PrivateDependencyModuleNames.AddRange(new[] { "RenderCore", "RHI" });

		// The plugin's logic is in the plain C++ headers of the folder that it came in.
		string Sdk = Path.GetFullPath(Path.Combine(PluginDirectory, "..", ".."));
		if (!File.Exists(Path.Combine(Sdk, "surefoot", "session.hpp")))
		{
			throw new BuildException("Copy Surefoot's whole sdk folder into Plugins, in place of " + PluginDirectory);
		}
		PrivateIncludePaths.Add(Sdk);

		if (Target.Platform == UnrealTargetPlatform.Win64)
		{
			PublicSystemLibraries.Add("ws2_32.lib");
		}
	}
}
