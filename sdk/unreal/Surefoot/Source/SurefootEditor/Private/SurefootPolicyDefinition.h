// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#pragma once

#include "CoreMinimal.h"
#include "AssetDefinitionDefault.h"
#include "SurefootPolicy.h"
#include "SurefootPolicyDefinition.generated.h"

/** Names the asset in the content browser, and gives its menu Reimport. */
UCLASS()
class USurefootPolicyDefinition : public UAssetDefinitionDefault
{
	GENERATED_BODY()

public:
	virtual FText GetAssetDisplayName() const override { return NSLOCTEXT("Surefoot", "PolicyAsset", "Surefoot Policy"); }
	virtual FLinearColor GetAssetColor() const override { return FLinearColor(0.1f, 0.5f, 0.3f); }
	virtual TSoftClassPtr<UObject> GetAssetClass() const override { return USurefootPolicy::StaticClass(); }
	virtual bool CanImport() const override { return true; }
};
